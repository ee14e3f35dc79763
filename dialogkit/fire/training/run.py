"""The state of a training run, and its checkpoint."""

from typing import Self

import torch
from safetensors.torch import load_file
from torch import Tensor

from dialogkit.fire.model import Model
from dialogkit.fire.storage import load_model, procedure_for, save_model, save_tensors
from dialogkit.storage.workspace import Artifact, Draft

_STATE = "state.safetensors"


class Run:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.procedure = procedure_for(model)
        self.optimizer = self.procedure.optimizer()
        self.step = 0
        self.seconds = 0.0
        self.curve: list[dict[str, float]] = []  # a point for each validation
        self.best_weights: dict[str, Tensor] = {}

    @property
    def best_point(self) -> dict[str, float]:
        return max(reversed(self.curve), key=lambda point: point.get("mrr", 0.0))

    def record(self, point: dict[str, float]) -> None:
        self.curve.append(point)
        if self.best_point is point:
            self.best_weights = self._weights()

    def _weights(self) -> dict[str, Tensor]:
        weights = self.model.trained_weights()
        return {name: weight.detach().to("cpu", copy=True) for name, weight in weights.items()}

    def save(self, draft: Draft) -> None:
        save_model(self.model, draft)
        draft.counts = {"steps": self.step, "seconds": self.seconds, "curve": self.curve}
        moments = self.optimizer.state_dict()["state"]
        state = {
            f"{number}/{key}": value for number, values in moments.items() for key, value in values.items()
        }
        save_tensors(
            state | {f"best/{name}": weight for name, weight in self.best_weights.items()},
            draft.folder / _STATE,
        )

    @classmethod
    def load(cls, checkpoint: Artifact, device: torch.device) -> Self:
        run = cls(load_model(checkpoint).to(device))
        groups: dict[str, dict[str, Tensor]] = {}
        for key, tensor in load_file(checkpoint.folder / _STATE).items():
            group, _, name = key.partition("/")
            groups.setdefault(group, {})[name] = tensor.clone()
        # Weights that the checkpoint lacks had no part in its scores, and must have none in its best ones.
        run.best_weights = run._weights() | groups.pop("best", {})
        moments = {int(number): group for number, group in groups.items()}
        run.optimizer.load_state_dict(run.optimizer.state_dict() | {"state": moments})
        run.step, run.seconds, run.curve = (checkpoint.counts[key] for key in ("steps", "seconds", "curve"))
        return run
