"""`py:MODULE.FUNCTION`: a function of the user's own."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from dialogkit.corpus.examples import Example
from dialogkit.errors import DialogkitError
from dialogkit.progress import Progress, silent, tracked
from dialogkit.selectors.reranker import Reranker
from dialogkit.selectors.selector import Resources
from dialogkit.storage.arrays import Floats

# Takes the context, the knowledge and the candidates. Gives a list, array or tensor with a score for each.
ScoreFunction = Callable[[list[str], list[str], list[str]], Any]


class FunctionSelector(Reranker):
    reads_knowledge = True

    def __init__(self, name: str, resources: Resources, function: ScoreFunction | None = None) -> None:
        super().__init__(name, resources)
        self._function = _imported(self.argument) if function is None else function
        if function is not None:
            named = function if hasattr(function, "__qualname__") else type(function)
            self.model_name = f"{named.__module__}.{named.__qualname__}"

    def score(self, examples: Sequence[Example], progress: Progress = silent) -> list[Floats]:
        return [self._call(example) for example in tracked(examples, "Scoring", progress)]

    def confidences(self, example: Example) -> list[float]:
        """A function may have any scale, and the arctangent keeps large scores apart."""
        return [float(score) for score in np.nan_to_num(0.5 + np.arctan(self._call(example)) / np.pi)]

    def _call(self, example: Example) -> Floats:
        try:  # with copies, so that it cannot change what the next selector meets
            given = self._function(list(example.context), list(example.knowledge), list(example.candidates))
        except Exception as error:
            raise DialogkitError(
                f"{self.name} raised {error!r}. It is called as function(context, knowledge, candidates)."
            ) from error
        try:
            scores: np.ndarray = np.fromiter(
                given.tolist() if hasattr(given, "tolist") else given, np.float64
            )
        except TypeError, ValueError:
            scores = np.empty(0)
        if len(scores) != len(example.candidates) or isinstance(given, dict | set):
            raise DialogkitError(
                f"{self.name} returned {given!r:.60} for {len(example.candidates)} candidates. "
                "Return a list with a number for each."
            )
        return scores


def _imported(path: str) -> ScoreFunction:
    if str(Path.cwd()) not in sys.path:  # last, so that a stray file there hides no library
        sys.path.append(str(Path.cwd()))
    remedy = "For the function score in mine.py in this folder, give py:mine.score"
    try:
        function: ScoreFunction = resolve_name(path)
    except Exception as error:  # importing runs the user's code
        raise DialogkitError(f"py:{path} could not be imported ({error!r}). {remedy}") from error
    if not callable(function):
        raise DialogkitError(f"py:{path} is not a function. {remedy}")
    return function
