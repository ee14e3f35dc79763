"""Which judge the bot has. Nothing heavy is imported for a bot that has none."""

import logging
import os
from contextlib import suppress
from typing import TYPE_CHECKING

from dialogkit.selectors.selector import Resources

if TYPE_CHECKING:
    from dialogkit.chat.judge.model import Judge

DEFAULT_JUDGE = "HuggingFaceTB/SmolLM2-360M-Instruct"
_WEIGHTS = "model.safetensors"

logger = logging.getLogger(__name__)


def load_judge(name: str | os.PathLike[str] | None, resources: Resources) -> Judge | None:
    """None for "none", and where the default cannot be had. One that was asked for must load."""
    name = os.fspath(name or os.environ.get("DIALOGKIT_JUDGE", ""))
    if name.lower() == "none":
        return None
    from dialogkit.chat.judge.model import Judge
    from dialogkit.encoders.language_model import LanguageModelUnavailableError
    from dialogkit.encoders.usage import EncoderUnavailableError

    resources.progress("Loading the judge", 0, None)
    if name:
        return Judge(name, resources.workspace, resources.device, resources.progress)
    if _default_is_within_reach():
        with suppress(LanguageModelUnavailableError, EncoderUnavailableError):
            return Judge(DEFAULT_JUDGE, resources.workspace, resources.device, resources.progress)
    logger.warning(
        "The judge could not be downloaded, so fewer replies make sense. To stop trying: --judge none"
    )
    return None


def _default_is_within_reach() -> bool:
    """Asks the hub once, where a download would retry for half a minute."""
    import huggingface_hub as hub

    if all(hub.try_to_load_from_cache(DEFAULT_JUDGE, file) for file in (_WEIGHTS, "tokenizer.json")):
        return True
    try:
        hub.get_hf_file_metadata(hub.hf_hub_url(DEFAULT_JUDGE, _WEIGHTS))
    except Exception:  # the hub client and its HTTP client raise their own
        return False
    logger.info("Downloading the judge, %s (730 MB, once). To go without: --judge none", DEFAULT_JUDGE)
    return True
