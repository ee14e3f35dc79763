"""`evaluate`: how often each selector picks the true response from among candidates."""

import json
import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

import numpy as np

import dialogkit.chat  # noqa: F401 (it registers `bot`)
from dialogkit.corpus.examples import Dialogues, Example
from dialogkit.errors import DialogkitError
from dialogkit.evaluation.defaults import DEFAULT_LIMIT
from dialogkit.evaluation.examples import CandidateCount, open_dialogues, with_chosen_candidates
from dialogkit.evaluation.results import TABLE_FORMATS, Evaluation, results_table
from dialogkit.evaluation.unseen import unseen_examples
from dialogkit.fire.artifacts import choose_model
from dialogkit.formats.file_dialogues import FileDialogues, dataset_file
from dialogkit.progress import Progress, silent
from dialogkit.retrieval.metrics import confidence_intervals, paired_test, rank_of, summarize
from dialogkit.selectors.function import FunctionSelector, ScoreFunction
from dialogkit.selectors.registry import load_selector, usage_of
from dialogkit.selectors.selector import Analysis, Resources, Selector
from dialogkit.storage.arrays import Floats
from dialogkit.storage.outputs import check_output, marked_by, writing_output
from dialogkit.storage.records import Split
from dialogkit.storage.workspace import Location, Workspace

_RANKING_DEPTH = 100
_EARLIER_RANKINGS = marked_by(rb'\A\{"selector": "[^\n]*"example": 0, "context":')
_EARLIER_TABLE = marked_by(
    rb"\A% Written by dialogkit evaluate|(?s:\A\| selector .*)dialogkit evaluate -->\s*\Z"
)

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Run:
    """One selector on the candidates of one seed."""

    selector: Selector
    seed: int
    ranks: list[int]
    stage_ranks: dict[str, list[int]]
    figures: dict[str, float]


def evaluate(
    names: str | ScoreFunction | Sequence[str | ScoreFunction],
    workspace: Location = None,
    *,
    test: str | Path | None = None,
    train: str | Path | None = None,
    dataset: str | None = None,
    split: Split = "test",
    candidates: CandidateCount = None,
    limit: int = DEFAULT_LIMIT,
    seed: int | Sequence[int] = 0,
    name: str | None = None,
    rankings: str | Path | None = None,
    table: str | Path | None = None,
    plot: str | Path | None = None,
    device: str | None = None,
    progress: Progress = silent,
) -> list[Evaluation]:
    """Compare selectors on the same examples and candidates.

    Each is a name, or a `function(context, knowledge, candidates)` that returns a score for each candidate.
    Names joined by commas, as in "fire:a,fire:b", are runs of one system. The examples are a split of the
    workspace's pairs or of an imported `dataset`, or those of the file `test`, in which case TF-IDF takes
    its weights from the file `train`. `name` is the FIRE model that "fire" and "bot" use.
    """
    workspace = Workspace(workspace)
    members = _members([names] if isinstance(names, str) or callable(names) else names)
    seeds = tuple(dict.fromkeys(map(int, np.atleast_1d(seed))))
    if not members or not seeds:
        raise DialogkitError("There is nothing to evaluate. Give at least one selector and one seed.")
    plotted = _plotted_models(Path(plot), workspace, members, name) if plot else []
    if table:
        if Path(table).suffix.lower() not in TABLE_FORMATS:
            raise DialogkitError(
                f"{table} names no table format. End it in .md for Markdown or .tex for LaTeX."
            )
        check_output(Path(table), workspace, _EARLIER_TABLE)
    if rankings:
        check_output(Path(rankings), workspace, _EARLIER_RANKINGS)

    resources = Resources(workspace, device, progress, name, training_split="train")
    dialogues = open_dialogues(resources, test, dataset, split)
    train = train or (dataset and dataset_file(workspace, dataset, "train"))
    if test or train:
        resources.training_texts = lambda: _training_texts(train, dialogues)
    systems = {
        system: [
            load_selector(member, resources)
            if isinstance(member, str)
            else FunctionSelector(system, resources, member)
            for member in members[system]
        ]
        for system in members
    }
    selectors = [(system, selector) for system in systems for selector in systems[system]]
    sample, left_out = unseen_examples(dialogues, [selector for _, selector in selectors], limit)
    if len(sample) + left_out < dialogues.example_count:
        logger.info(f"Scoring {len(sample):,} of {dialogues.example_count:,} examples. --limit changes that.")

    runs: dict[str, list[_Run]] = {system: [] for system in systems}
    with ExitStack() as stack:
        if rankings:
            temporary = stack.enter_context(writing_output(Path(rankings), workspace, _EARLIER_RANKINGS))
            file = stack.enter_context(temporary.open("w", encoding="utf-8"))
        for each_seed in seeds:
            examples = with_chosen_candidates(dialogues, sample, candidates, each_seed)
            for system, selector in selectors:
                analysis = selector.analyse(examples, progress)
                runs[system].append(_run(selector, each_seed, examples, analysis))
                if rankings:
                    file.writelines(_ranking_lines(selector.name, each_seed, examples, analysis.scores))

    data = {"name": dialogues.name, "fingerprint": dialogues.fingerprint, "trained_on": left_out}
    results = [_result(system, runs, examples, data, seeds) for system in systems]
    if table:
        with writing_output(Path(table), workspace, _EARLIER_TABLE) as temporary:
            temporary.write_text(results_table(results, TABLE_FORMATS[Path(table).suffix.lower()]), "utf-8")
    if plot:
        from dialogkit.evaluation.fire_plots import plot_training_and_sweeps

        plot_training_and_sweeps(Path(plot), workspace, plotted, examples, device, progress)
    return results


def _members(given: Sequence[str | ScoreFunction]) -> dict[str, Sequence[str | ScoreFunction]]:
    """What each row of the table is made of."""
    members: dict[str, Sequence[str | ScoreFunction]] = {}
    for system in given:
        if isinstance(system, str):
            # A folder's name may hold a comma, so the same kind must follow.
            members[system] = re.split(rf",(?={re.escape(system.partition(':')[0])}:)", system)
            usage_of(system)
        elif callable(system):
            own = getattr(system, "__name__", type(system).__name__)
            labels = (f"{own} ({number})" if number > 1 else own for number in count(1))
            members[next(label for label in labels if label not in [*members, *given])] = [system]
        else:
            raise DialogkitError(f"{system!r:.60} is no selector. Give a name or a function.")
    return members


def _plotted_models(
    plot: Path, workspace: Workspace, members: dict[str, Sequence[str | ScoreFunction]], default: str | None
) -> list[str]:
    from dialogkit.evaluation.plots import check_picture_path

    check_picture_path(plot)
    parts = [one.partition(":") for system in members.values() for one in system if isinstance(one, str)]
    if models := [choose_model(workspace, model or default) for kind, _, model in parts if kind == "fire"]:
        return models
    raise DialogkitError("--plot draws a FIRE model's training and sweeps. Add fire to the selectors.")


def _training_texts(train: str | Path | None, tested: Dialogues) -> list[str]:
    if not train:
        logger.info(
            "TF-IDF takes its weights from the test file's own turns. --train FILE takes them from another."
        )
    source = FileDialogues.read(Path(train)) if train else tested
    examples = source.sample(source.example_count)
    return [turn for example in examples for turn in (example.context[-1], example.response)]


def _run(selector: Selector, seed: int, examples: Sequence[Example], analysis: Analysis) -> _Run:
    def ranks(scores: Sequence[Floats]) -> list[int]:
        return [rank_of(example.answer, row) for example, row in zip(examples, scores, strict=True)]

    stage_ranks = {stage: ranks(scores) for stage, scores in analysis.stages.items()}
    return _Run(selector, seed, ranks(analysis.scores), stage_ranks, analysis.figures)


def _result(
    system: str,
    runs: dict[str, list[_Run]],
    examples: list[Example],
    data: dict[str, Any],
    seeds: tuple[int, ...],
) -> Evaluation:
    own, dialogues = runs[system], [example.dialogue for example in examples]
    ranks = [run.ranks for run in own]
    stages = {
        stage: [run.stage_ranks[stage] for run in own]
        for stage in own[0].stage_ranks
        if all(stage in run.stage_ranks for run in own)
    }
    earlier = {other: [run.ranks for run in runs[other]] for other in list(runs)[: list(runs).index(system)]}
    metrics, by_run = summarize(ranks), [summarize(run.ranks) for run in own]

    selectors = list(dict.fromkeys(run.selector for run in own))
    details: dict[str, Any] = {
        "model": ",".join(selector.model_name for selector in selectors),
        "model_fingerprints": [model.fingerprint for one in selectors for model in one.trained_models()],
        **{stage: summarize(stage_ranks) for stage, stage_ranks in stages.items()},
        **{
            figure: fmean(run.figures[figure] for run in own if figure in run.figures)
            for figure in own[0].figures
        },
    }
    return Evaluation(
        system,
        len(examples),
        max(len(example.candidates) for example in examples),
        metrics,
        confidence_intervals(ranks, dialogues),
        details,
        data,
        seeds,
        runs=[
            {"model": run.selector.model_name, "seed": run.seed} | one
            for run, one in zip(own, by_run, strict=True)
        ],
        spread={metric: stdev(one[metric] for one in by_run) for metric in metrics if len(own) > 1},
        comparisons={
            other: paired_test(ranks, theirs, dialogues) for other, theirs in (earlier | stages).items()
        },
    )


def _ranking_lines(selector: str, seed: int, examples: list[Example], scores: list[Floats]) -> Iterator[str]:
    for number, (example, row) in enumerate(zip(examples, scores, strict=True)):
        order = np.lexsort((np.arange(len(row)) == example.answer, -row))[:_RANKING_DEPTH]
        record = {
            "selector": selector,
            "seed": seed,
            "example": number,
            "context": list(example.context),
            "response": example.response,
            "rank": rank_of(example.answer, row),
            "ranking": [
                {
                    "text": example.candidates[place],
                    "score": float(row[place]) if np.isfinite(row[place]) else None,
                }
                for place in order.tolist()
            ],
        }
        yield json.dumps(record) + "\n"
