"""The judge's last step: from a reply's features to the chances that it is sensible and specific.

It is fitted to one language model, on the model-written and model-labelled replies in `data/`.
`python -m tests.benchmarks.judge_head` fits the default model's anew.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save

from dialogkit.chat.judge.features import PLAIN_FEATURES, Situation
from dialogkit.progress import Progress, silent
from dialogkit.storage.arrays import Floats, Integers

DATA = Path(__file__).with_name("data")
_PENALTY_PER_REPLY = 6.5  # so heavy, as a light one learns the examples' style and not their sense
_PLAIN_SCALE = 8.0  # the few plain features need little of it
_FOLDS = 4


@dataclass(frozen=True)
class Head:
    weights: Floats  # [features, 2]: to the log odds of being sensible, and of being specific if sensible
    bias: Floats

    def log_odds(self, features: Floats) -> Floats:
        log_odds: Floats = np.einsum("rf,fo->ro", features, self.weights) + self.bias
        return log_odds

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**load_file(path))

    def save(self, path: Path) -> None:
        path.write_bytes(save({name: np.ascontiguousarray(array) for name, array in vars(self).items()}))


def learn_head(
    features_of: Callable[[Situation, Sequence[str]], Floats], most: int | None, progress: Progress = silent
) -> Head:
    """From the first `most` conversations."""
    with (DATA / "labelled-replies.jsonl").open(encoding="utf-8") as file:
        examples = [json.loads(line) for line in file][:most]
    features, marks, conversations = [], [], []
    for number, example in enumerate(examples):
        progress("Teaching the judge", number, len(examples))
        features.append(features_of(Situation(example["history"], example["notes"]), list(example["marks"])))
        marks += example["marks"].values()
        conversations += [number] * len(example["marks"])
    return fit_head(np.concatenate(features), np.array(marks), np.array(conversations))


def fit_head(features: Floats, marks: Integers, conversations: Integers) -> Head:
    """Ridge regression finds two directions, and logistic regression turns them into chances."""
    from sklearn.linear_model import LogisticRegression, Ridge
    from sklearn.model_selection import GroupKFold, cross_val_predict

    mean, spread = features.mean(0), features.std(0) + 1e-6
    spread[-PLAIN_FEATURES:] /= _PLAIN_SCALE
    standard, targets = (features - mean) / spread, np.stack([marks > 0, marks > 1], 1).astype(np.float32)
    ridge = Ridge(_PENALTY_PER_REPLY * len(marks))
    held_out = cross_val_predict(ridge, standard, targets, groups=conversations, cv=GroupKFold(_FOLDS))
    ridge.fit(standard, targets)

    sensible = LogisticRegression(alpha=0.01).fit(held_out, marks > 0)
    specific = LogisticRegression(alpha=0.01).fit(held_out[marks > 0], marks[marks > 0] > 1)
    slopes = np.concatenate([sensible.coef_, specific.coef_]).T
    weights = (ridge.coef_ / spread).T @ slopes
    bias = ridge.intercept_ @ slopes - mean @ weights + np.append(sensible.intercept_, specific.intercept_)
    return Head(weights.astype(np.float32), bias.astype(np.float32))
