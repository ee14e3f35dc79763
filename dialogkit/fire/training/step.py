"""`train fire`: from data and settings to a saved model."""

import logging
import math
import time
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from dialogkit.corpus.candidates import draw_examples
from dialogkit.corpus.examples import Dialogues
from dialogkit.corpus.scene_dialogues import CorpusDialogues
from dialogkit.corpus.store import Corpus
from dialogkit.errors import DialogkitError
from dialogkit.fire.artifacts import DEFAULT_NAME, keep_replaced_model, model_kind
from dialogkit.fire.settings import Settings, resolve_settings
from dialogkit.fire.storage import new_model, save_model
from dialogkit.fire.training.checkpoints import choose_checkpoint
from dialogkit.fire.training.processes import joined_processes
from dialogkit.fire.training.run import Run
from dialogkit.fire.training.trainer import Trainer
from dialogkit.formats.file_dialogues import FileDialogues, dataset_file
from dialogkit.progress import Progress, silent
from dialogkit.storage.workspace import Location, Workspace, checksum

_HELD_OUT_DIALOGUES = 150
_FEWEST_VALIDATION_EXAMPLES, _MOST_VALIDATION_EXAMPLES = 40, 2500

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainingReport:
    name: str
    folder: Path
    steps: int
    minutes: float
    best: dict[str, float]  # the step and validation figures of the checkpoint that was kept
    planned_steps: int | None = None  # more than `steps` where the clock ended the run
    replaced: str | None = None  # the name under which the earlier model of this name is kept


def train_fire(
    workspace: Location = None,
    *,
    train: str | Path | None = None,
    valid: str | Path | None = None,
    dataset: str | None = None,
    name: str = DEFAULT_NAME,
    resume: bool = False,
    device: str | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> TrainingReport:
    """On the workspace's pairs, a ParlAI file or an imported `dataset`. For `settings`, see `Settings`.

    A stopped run with the same data and settings goes on. `resume` insists on one, and takes from it the
    settings that are not given.
    """
    started = time.monotonic()
    workspace = Workspace(workspace)
    kind = model_kind(name)
    if workspace.has(kind):
        workspace.open(kind, verify=False)  # if it cannot be replaced, say so before the work and not after
    if dataset:
        train, valid = (
            train or dataset_file(workspace, dataset, "train"),
            valid or dataset_file(workspace, dataset, "valid"),
        )
    training, validation = _read_data(workspace, train, valid)
    resolved = resolve_settings(settings, training.kind)
    inputs = {"train": training.fingerprint, "valid": validation.fingerprint} | _local_inputs(resolved)

    with joined_processes(device) as processes, workspace.lock(kind) if processes.leads else nullcontext():
        checkpoint, stopped = choose_checkpoint(
            workspace, name, inputs, settings if resume else asdict(resolved), must_resume=resume
        )
        reading_seconds = time.monotonic() - started
        if stopped:
            run, inputs = Run.load(stopped, processes.device), stopped.inputs
        else:
            run = Run(new_model(resolved, training).to(processes.device))
            processes.copy_from_leader(run.model.state_dict().values())
        started = time.monotonic() - reading_seconds  # a download takes nothing from the budget
        examples = draw_examples(validation, _validation_size(run))
        logger.info(
            "Training on %s examples from %s, on %s.",
            f"{training.example_count:,}",
            training.name,
            processes.device,
        )

        def save_checkpoint() -> None:
            if processes.leads:
                with workspace.write(checkpoint) as draft:
                    draft.inputs = inputs
                    run.save(draft)

        run.seconds += time.monotonic() - started
        trainer = Trainer(run, training, examples, processes)
        trainer.train(save_checkpoint, progress)
        if not processes.leads:
            return TrainingReport(name, workspace.root / kind.folder, run.step, run.seconds / 60, {})

        run.model.load_state_dict(run.model.state_dict() | run.best_weights)
        with workspace.write(kind) as draft:
            save_model(run.model, draft)
            training.training_record().save(draft)
            draft.inputs = inputs
            draft.counts = {
                "examples": training.example_count,
                "steps": run.step,
                "best": run.best_point,
                "curve": run.curve,
            }
            replaced = keep_replaced_model(workspace, name)
        workspace.remove(checkpoint)
    planned = int(trainer.last_step) if math.isfinite(trainer.last_step) else None
    folder = workspace.root / kind.folder
    return TrainingReport(name, folder, run.step, run.seconds / 60, run.best_point, planned, replaced)


def _read_data(
    workspace: Workspace, train: str | Path | None, valid: str | Path | None
) -> tuple[Dialogues, Dialogues]:
    training: Dialogues
    validation: Dialogues
    if train is None:
        corpus = Corpus(workspace)
        training = CorpusDialogues(corpus, "train")
        validation = FileDialogues.read(Path(valid)) if valid else CorpusDialogues(corpus, "valid")
    elif valid is None:
        training, validation = FileDialogues.read(Path(train)).hold_out(_HELD_OUT_DIALOGUES)
    else:
        training, validation = FileDialogues.read(Path(train)), FileDialogues.read(Path(valid))
    if len(training) < 2:
        raise DialogkitError(
            f"FIRE learns by telling dialogues apart, and {training.name} has {len(training)} to train on. "
            "Add more, or go without a model: dialogkit chat"
        )
    return training, validation


def _local_inputs(settings: Settings) -> dict[str, str]:
    """Settings keep only the name of a local encoder or vector file, so its content is an input."""
    paths = {"encoder": settings.encoder, "vectors": settings.vectors}
    return {
        setting: " ".join(checksum(file) for file in (path, *sorted(path.glob("*"))) if file.is_file())
        for setting, given in paths.items()
        if given and (path := Path(given)).exists()
    }


def _validation_size(run: Run) -> int:
    settings = run.model.settings
    on_cpu = run.model.device.type == "cpu"
    by_minutes = on_cpu * settings.minutes * run.procedure.validation_examples_per_minute
    affordable = by_minutes or settings.steps * settings.batch or math.inf
    return int(max(_FEWEST_VALIDATION_EXAMPLES, min(affordable, _MOST_VALIDATION_EXAMPLES)))
