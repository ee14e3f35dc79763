"""The trained paraphrase model, and its artifact."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save

from dialogkit.encoders.word_vectors import WordVectors
from dialogkit.paraphrase.autoencoder import Autoencoder
from dialogkit.paraphrase.classifier import Classifier
from dialogkit.paraphrase.features import Features, distances, pooled_distances
from dialogkit.paraphrase.sentences import Bank, SentenceEncoder
from dialogkit.progress import Progress, silent
from dialogkit.storage.arrays import Floats, Integers
from dialogkit.storage.workspace import Draft, Kind, Location, Workspace
from dialogkit.text import numbered

RAE = Kind("models/rae", "dialogkit train rae")
_BLOCK_PAIRS = 4096


@dataclass(frozen=True)
class Comparison:
    """Two sentences, node by node: first the words, then the phrases."""

    first: list[str]
    second: list[str]
    distances: Floats  # [first, second]
    pooled: Floats
    probability: float


@dataclass
class ParaphraseModel:
    sentences: SentenceEncoder
    features: Features
    classifier: Classifier
    fingerprint: str = ""  # of the artifact that it was loaded from

    @classmethod
    def load(cls, workspace: Location = None) -> Self:
        artifact = Workspace(workspace).open(RAE)
        weights = load_file(artifact.folder / "weights.safetensors")
        layout = json.loads((artifact.folder / "layout.json").read_bytes())
        autoencoder = Autoencoder(*(weights[field.name] for field in fields(Autoencoder)))
        vectors = WordVectors.load(artifact.folder)
        stems = layout.get("stems", False)  # earlier models have no such setting
        return cls(
            SentenceEncoder(
                vectors, weights["rarity"], autoencoder, layout["parser"], layout["trees"], stems
            ),
            Features(**layout["features"]),
            Classifier(*(weights[field.name] for field in fields(Classifier))),
            artifact.fingerprint,
        )

    def save(self, draft: Draft) -> None:
        sentences = self.sentences
        sentences.vectors.save(draft.folder)
        weights = asdict(sentences.autoencoder) | asdict(self.classifier) | {"rarity": sentences.rarity}
        contiguous = {name: np.ascontiguousarray(values) for name, values in weights.items()}
        (draft.folder / "weights.safetensors").write_bytes(save(contiguous))
        layout = {
            "parser": sentences.parser,
            "features": asdict(self.features),
            "trees": sentences.given_trees,
            "stems": sentences.stems,
        }
        (draft.folder / "layout.json").write_text(json.dumps(layout), encoding="utf-8")

    def score(self, line: str, candidates: Sequence[str] | Bank) -> NDArray[np.float64]:
        """The probability that each candidate paraphrases the line. Encode a list that is used often."""
        bank = candidates if isinstance(candidates, Bank) else self.sentences.encode(candidates)
        query = self.sentences.encode([line])
        described = self.features.against_all(query, bank)
        return self.classifier.probabilities(described, bank.wordings == query.wordings)

    def score_pairs(
        self, pairs: Sequence[tuple[str, str]], progress: Progress = silent
    ) -> NDArray[np.float64]:
        scores = np.empty(len(pairs))
        for start in range(0, len(pairs), _BLOCK_PAIRS):
            progress("Comparing pairs", start, len(pairs))
            block = slice(start, start + _BLOCK_PAIRS)
            texts, rows = distinct_texts(pairs[block])
            bank = self.sentences.encode(texts)
            same = np.equal(*bank.wordings[rows.T])
            scores[block] = self.classifier.probabilities(self.features.of_pairs(bank, rows), same)
        return scores

    def compare(self, first: str, second: str) -> Comparison:
        bank = self.sentences.encode([first, second])
        cosines = bank.nodes_of(0) @ bank.nodes_of(1).T
        return Comparison(
            self.sentences.node_texts(first),
            self.sentences.node_texts(second),
            distances(cosines),
            pooled_distances(cosines, self.features.pool_size),
            float(self.score(first, [second])[0]),
        )


def distinct_texts(pairs: Sequence[tuple[str, str]]) -> tuple[list[str], Integers]:
    """Each text once, and each pair as two places in that list."""
    places = numbered(text for pair in pairs for text in pair)
    return list(places), np.array([[places[text] for text in pair] for pair in pairs])
