"""Making, saving and loading a model of either preset."""

from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors.torch import load_file, save
from torch import Tensor

from dialogkit.corpus.examples import Dialogues
from dialogkit.encoders.devices import pick_device
from dialogkit.fire.default.model import DefaultModel
from dialogkit.fire.default.procedure import DefaultProcedure
from dialogkit.fire.model import Model
from dialogkit.fire.paper.model import PaperModel
from dialogkit.fire.paper.procedure import PaperProcedure
from dialogkit.fire.procedure import Procedure
from dialogkit.fire.settings import Settings, without_folders
from dialogkit.storage.workspace import Artifact, Draft

_WEIGHTS = "weights.safetensors"


class Preset(NamedTuple):
    model: type[Model]
    procedure: type[Procedure]


PRESETS = {"default": Preset(DefaultModel, DefaultProcedure), "paper": Preset(PaperModel, PaperProcedure)}


def new_model(settings: Settings, dialogues: Dialogues) -> Model:
    torch.manual_seed(settings.seed)
    return PRESETS[settings.preset].model.untrained(settings, dialogues)


def procedure_for(model: Model) -> Procedure:
    return PRESETS[model.settings.preset].procedure(model)


def save_model(model: Model, draft: Draft) -> None:
    draft.settings = without_folders(asdict(model.settings))
    save_tensors(model.save_encoder(draft.folder), draft.folder / _WEIGHTS)


def load_model(artifact: Artifact, *, frozen: bool = False) -> Model:
    settings = Settings(**artifact.settings)
    kind = PRESETS[settings.preset].model
    model = (kind.with_frozen_encoder if frozen else kind.with_saved_encoder)(settings, artifact.folder)
    model.load_state_dict(model.state_dict() | load_file(artifact.folder / _WEIGHTS))
    return model


def load_for_scoring(artifact: Artifact, device: str | None) -> Model:
    place = pick_device(device)
    return load_model(artifact, frozen=place.type == "cpu").to(place).frozen()


def save_tensors(tensors: dict[str, Tensor], path: Path) -> None:
    # Written by Python, so that a full disk is an OSError as it is everywhere else.
    path.write_bytes(save({name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}))
