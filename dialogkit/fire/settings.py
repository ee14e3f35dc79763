"""What a FIRE model is and how it is trained. Settings are saved with the model."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from dialogkit.encoders.usage import DEFAULT_ENCODER
from dialogkit.errors import DialogkitError
from dialogkit.text import did_you_mean


@dataclass(frozen=True)
class Settings:
    """A stored model that lacks one of these has the value here. A new model starts from its preset's."""

    preset: str = "default"
    encoder: str = DEFAULT_ENCODER  # default preset
    vectors: str = ""  # paper preset: a GloVe file

    # The network. The four switches give the rows of the paper's Table 2.
    width: int = 128
    iterations: int = 2
    gamma: float = 0.3
    context_filter: bool = True
    knowledge_filter: bool = True
    context_branch: bool = True
    knowledge_branch: bool = True
    dropout: float = 0.0
    refer_halfway: bool = False  # default preset: referring reads the encoder's middle layer, not its top

    # What is read of an example. A limit of 0 on what referring reads means none.
    turns: int = 20
    turn_tokens: int = 32
    entries: int = 200
    entry_tokens: int = 32
    keep_last_tokens: bool = False  # paper preset
    referred_context_tokens: int = 64
    referred_entries: int = 5
    referred_knowledge_tokens: int = 64

    # Training. It ends at the first of `epochs` and `minutes`, or after exactly `steps`; 0 means no limit.
    seed: int = 0
    epochs: float = 3.0
    minutes: float = 15.0
    steps: int = 0
    batch: int = 140
    learning_rate: float = 1.2e-3
    encoder_learning_rate: float = 3e-4
    label_smoothing: float = 0.0
    negatives: int = 5
    referred_examples: int = 32  # how many of a batch train the referring layers
    same_dialogue_negatives: bool = False
    on_topic_negatives: int = 0  # default preset
    validations: int = 5

    @property
    def outputs(self) -> int:
        """Of FIRE's layers. Negatives that are on the topic have one of their own."""
        return 2 if self.on_topic_negatives else 1


_PAPER = {
    "width": 400,
    "iterations": 3,
    "dropout": 0.2,
    "turns": 15,
    "turn_tokens": 20,
    "entries": 5,
    "entry_tokens": 15,
    "referred_context_tokens": 0,
    "referred_entries": 0,
    "referred_knowledge_tokens": 0,
    "epochs": 15.0,
    "minutes": 0.0,
    "batch": 16,
    "learning_rate": 2.5e-4,
    "label_smoothing": 0.05,
    "negatives": 19,
    "validations": 15,
}
_DEFAULT: dict[str, Any] = {"width": 96, "refer_halfway": True, "referred_examples": 70}
# A corpus keeps the six-layer encoder: all of it must be encoded, and a reply must be quick.
_LARGER_ENCODER = "sentence-transformers/all-MiniLM-L12-v2"
# Each preset's settings by the kind of data: see `Dialogues.kind`.
_PRESETS: dict[str, dict[str, dict[str, Any]]] = {
    "default": {
        "personas": _DEFAULT | {"encoder": _LARGER_ENCODER, "dropout": 0.1},
        "documents": _DEFAULT
        | {
            "encoder": _LARGER_ENCODER,
            "turn_tokens": 64,
            "entry_tokens": 48,
            "referred_knowledge_tokens": 96,
            "gamma": 0.2,
            "referred_examples": 48,
            "turns": 30,
            "dropout": 0.1,
            "epochs": 4.0,
            "encoder_learning_rate": 1.5e-4,
            "validations": 4,
        },
        "scripts": _DEFAULT
        | {
            "same_dialogue_negatives": True,
            "on_topic_negatives": 3,
            "referred_context_tokens": 48,
            "referred_knowledge_tokens": 32,
        },
    },
    "paper": {
        "personas": _PAPER,
        "documents": _PAPER
        | {
            "turn_tokens": 40,
            "entries": 20,
            "entry_tokens": 40,
            "keep_last_tokens": True,
            "batch": 4,
            "gamma": 0.2,
        },
        "scripts": _PAPER,
    },
}
_RANGES = {
    "width": (2, 4096),
    "iterations": (1, 16),
    "gamma": (0, 1),
    "dropout": (0, 0.9),
    "turns": (1, 200),
    "turn_tokens": (3, 512),
    "entries": (1, 10_000),
    "entry_tokens": (3, 512),
    "batch": (2, 100_000),
    "negatives": (1, 1000),
    "on_topic_negatives": (0, 1000),
    "referred_examples": (1, 100_000),
    "validations": (1, 1000),
}


def read_settings_file(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise DialogkitError(
            f"{path} is not TOML in UTF-8 ({error}). Write lines such as: gamma = 0.2"
        ) from error


def check_settings(chosen: Mapping[str, Any]) -> None:
    types = {field.name: field.type for field in fields(Settings)}
    for name, value in chosen.items():
        if name not in types:
            remedy = did_you_mean(name, types) or f"Give one of: {', '.join(types)}"
            raise DialogkitError(f"There is no setting {name!r}. {remedy}")
        if type(value) is not types[name] and (type(value), types[name]) != (int, float):
            raise DialogkitError(
                f"The setting {name} is {value!r}. Give a value like {getattr(Settings, name)!r}."
            )
        low, high = _RANGES.get(name, (0, 2**32))
        if not isinstance(value, str) and not low <= value <= high:
            raise DialogkitError(f"The setting {name} is {value}. Give a value from {low} to {high}.")


def resolve_settings(chosen: Mapping[str, Any], kind: str) -> Settings:
    """The preset's settings for this kind of data, with the user's on top."""
    check_settings(chosen)
    preset = chosen.get("preset", "default")
    if preset not in _PRESETS:
        raise DialogkitError(f"There is no preset {preset!r}. Give one of: {', '.join(_PRESETS)}")
    settings = Settings(**_PRESETS[preset][kind] | dict(chosen))
    if settings.steps:
        settings = replace(settings, minutes=chosen.get("minutes", 0.0))
    if not (settings.context_branch or settings.knowledge_branch):
        raise DialogkitError("With both branches off there is nothing to match. Turn one of them on.")
    if not (settings.steps or settings.epochs or settings.minutes):
        raise DialogkitError("Training would never end. Give steps, epochs or minutes above 0.")
    if settings.width % 2:
        raise DialogkitError(
            f"The setting width is {settings.width}. Give an even number: a BiLSTM halves it."
        )
    if preset == "paper" and settings.on_topic_negatives:
        raise DialogkitError("The paper preset has no on_topic_negatives. Drop them, or change --preset.")
    unused = "encoder" if preset == "paper" else "vectors"
    if chosen.get(unused):
        raise DialogkitError(f"The {preset} preset does not use --{unused}. Drop it, or change --preset.")
    return settings


def without_folders(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Settings to save. A model may be handed on, and its maker's folders are nobody else's business."""
    return {
        name: Path(value).name if isinstance(value, str) and Path(value).is_absolute() else value
        for name, value in settings.items()
    }
