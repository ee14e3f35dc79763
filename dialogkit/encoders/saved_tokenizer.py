"""A tokenizer that transformers has saved, read without it, as importing it takes seconds."""

import json
from pathlib import Path

from tokenizers import Tokenizer


class SavedTokenizer:
    """What an encoder needs of transformers' tokenizer, under the same names."""

    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "tokenizer_config.json").read_bytes())
        self.backend_tokenizer = backend = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.model_max_length: int | None = config.get("model_max_length")
        self.unk_token_id: int | None = backend.token_to_id(config.get("unk_token") or "")
        self.all_special_ids = [n for n, token in backend.get_added_tokens_decoder().items() if token.special]
