"""The paper's word representation and sentence encoder: sections 4.1 and 4.2."""

import string
from collections.abc import Sequence
from itertools import chain

import torch
from torch import Tensor, nn
from torch.nn import functional

from dialogkit.encoders.devices import masked
from dialogkit.encoders.sentences import Sentences
from dialogkit.encoders.word_vectors import WordVectors
from dialogkit.fire.layers import run_recurrent
from dialogkit.fire.settings import Settings
from dialogkit.text import numbered, words_and_marks

WORD_CHARACTERS = 18
WINDOWS = (3, 4, 5)
_FILTERS = 50
_ALPHABET = {
    character: code
    for code, character in enumerate(string.ascii_lowercase + string.digits + string.punctuation, 2)
}
_OTHER_CHARACTER = 1  # 0 is padding


class PaperEncoder(nn.Module):
    table: Tensor

    def __init__(self, vectors: WordVectors, settings: Settings) -> None:
        super().__init__()
        self.vectors = vectors
        self.keep_last = settings.keep_last_tokens
        # The last row is for unknown words.
        self.register_buffer(
            "table", functional.pad(torch.tensor(vectors.table), (0, 0, 0, 1)), persistent=False
        )
        letters = len(_ALPHABET) + 2
        self.characters = nn.Embedding.from_pretrained(
            torch.eye(letters)[:, 1:].contiguous(), freeze=False, padding_idx=0
        )
        self.windows = nn.ModuleList(nn.Conv1d(letters - 1, _FILTERS, window) for window in WINDOWS)
        word_width = vectors.width + _FILTERS * len(WINDOWS)
        self.lstm = nn.LSTM(word_width, settings.width // 2, batch_first=True, bidirectional=True)
        self.dropout = nn.Dropout(settings.dropout)

    def tokenize(self, text: str, max_words: int) -> list[str]:
        tokens = words_and_marks(text) or [""]
        return tokens[-max_words:] if self.keep_last else tokens[:max_words]

    def spell(self, word: str) -> list[int]:
        codes = [_ALPHABET.get(character, _OTHER_CHARACTER) for character in word[:WORD_CHARACTERS]]
        return codes + [0] * (WORD_CHARACTERS - len(codes))

    def embed_words(self, words: Sequence[str]) -> Tensor:
        device = self.table.device
        rows = torch.tensor([self.vectors.rows.get(word, -1) for word in words], device=device)
        spelling = torch.tensor([self.spell(word) for word in words], device=device)
        characters = self.characters(spelling).mT  # [words, features, characters]
        features = [self.table[rows]]
        for convolution in self.windows:
            found = convolution(characters).relu()
            past_the_end = spelling[:, None, : found.shape[-1]] == 0
            features.append(masked(found, past_the_end).amax(-1).relu().float())
        return torch.cat(features, -1)

    def forward(self, texts: Sequence[str], max_words: int) -> Sentences:
        block = 1024
        return Sentences.join(
            [self._encode(texts[start : start + block], max_words) for start in range(0, len(texts), block)]
        )

    def _encode(self, texts: Sequence[str], max_words: int) -> Sentences:
        device = self.table.device
        tokenized = [self.tokenize(text, max_words) for text in texts]
        numbers = numbered(chain.from_iterable(tokenized))  # each distinct word is embedded once
        sentences = [[numbers[word] for word in words] for words in tokenized]
        lengths = torch.tensor([len(sentence) for sentence in sentences], device=device)
        longest = int(lengths.max())
        grid = torch.tensor(
            [sentence + [0] * (longest - len(sentence)) for sentence in sentences], device=device
        )
        outputs, last = run_recurrent(
            self.lstm, self.dropout(functional.embedding(grid, self.embed_words(list(numbers)))), lengths
        )
        real = torch.arange(longest, device=device) < lengths[:, None]
        tokens = self.dropout(outputs[real])
        ids = torch.tensor([self.vectors.rows.get(word, -1) for word in numbers], device=device)[grid[real]]
        return Sentences(tokens, lengths, last.float(), ids, tokens.new_empty(len(tokens), 0))
