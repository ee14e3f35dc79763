"""Labelled pairs of sentences: read from a file in MSRP's format, or mined from a corpus's lines."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dialogkit.corpus.tokens import tokenize
from dialogkit.corpus.wordnet import synset_matrix
from dialogkit.errors import DialogkitError
from dialogkit.paraphrase.model import distinct_texts
from dialogkit.paraphrase.trees import leaves
from dialogkit.progress import Progress, silent
from dialogkit.retrieval.tfidf_weights import TfidfWeights
from dialogkit.scraping.text_files import BadLineError, read_lines
from dialogkit.storage.arrays import Flags, Integers
from dialogkit.text import words

log = logging.getLogger(__name__)

SIMILAR = (0.7, 0.9)
DISSIMILAR = (0.2, 0.4)
MAX_SIMILAR = 50_000
MAX_DISSIMILAR = 400_000  # more, so that the similar ones find partners of their lengths
ENOUGH_PAIRS = 400
MAX_FILE_BYTES = 20_000_000  # training holds every sentence's nodes, about 130 times the file
_BLOCK_CELLS = 1 << 21
_LABELS = {"0": False, "1": True, "0.0": False, "1.0": True}
_HEADING_LINES = 20
_LAYOUT = "MSRP's format is five columns between tabs: 1 or 0, two ids and two sentences."

# Gives similar pairs and dissimilar ones, as places among the texts and in random order.
PairFinder = Callable[[Sequence[str], np.random.Generator], list[Integers]]


@dataclass(frozen=True)
class Labelled:
    texts: list[str]
    pairs: Integers  # [pairs, 2], into `texts`
    labels: Flags  # true for a paraphrase

    def text_pairs(self) -> list[tuple[str, str]]:
        return [(self.texts[first], self.texts[second]) for first, second in self.pairs.tolist()]


def is_labelled(path: Path) -> bool:
    """Whether the file starts like MSRP's, with a label and two ids, and not like one of dialogues."""
    rows = (line.split("\t") for _, line in islice(read_lines(path), _HEADING_LINES))
    return any(
        len(cells) > 3 and cells[0].strip(' "') in _LABELS and len(" ".join(cells[1:3]).split()) <= 2
        for cells in rows
    )


def read_labelled(path: Path) -> Labelled:
    """Quotes are literal. The header, and any title above it, are passed over."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise DialogkitError(f"{path} is over {MAX_FILE_BYTES:,} bytes. Give fewer pairs.")
    pairs, labels = [], []
    in_heading = True
    for number, line in read_lines(path):
        cells = [cell.strip() for cell in line.rstrip().split("\t")]
        label = _LABELS.get(cells[0].strip('"'))
        if label is not None and len(cells) == 5 and cells[3]:
            pairs.append((cells[3], cells[4]))
            labels.append(label)
        elif label is not None:
            raise BadLineError(path, number, f"it has {sum(map(bool, cells))} filled columns. {_LAYOUT}")
        elif not in_heading or (len(cells) == 5 and cells[1].isdigit()):
            raise BadLineError(path, number, f"the label is {cells[0][:20]!r}. {_LAYOUT}")
        in_heading &= len(cells) < 5
    if not pairs:
        raise DialogkitError(f"{path} has no labelled pairs. {_LAYOUT}")
    return Labelled(*distinct_texts(pairs), np.array(labels))


class Similarity:
    """The syntactic-semantic similarity of section 4.4: alpha of WordNet's, and the rest of TF-IDF's."""

    def __init__(self, texts: Sequence[str], alpha: float) -> None:
        self._alpha = alpha
        self._tfidf = TfidfWeights.fit(texts).vectors(texts)
        self._synsets = synset_matrix(tokenize(texts)).astype(np.float32)
        self._sizes = np.diff(self._synsets.indptr)

    def block(self, rows: slice, columns: slice) -> NDArray[np.float64]:
        shared = (self._synsets[rows] @ self._synsets[columns].T).toarray()
        semantic = 2 * shared / np.maximum(self._sizes[rows, None] + self._sizes[columns], 1)
        cosines = (self._tfidf[rows] @ self._tfidf[columns].T).toarray()
        return np.asarray(self._alpha * semantic + (1 - self._alpha) * cosines)


def mine_labels(lines: Sequence[str], find_pairs: PairFinder, seed: int) -> Labelled:
    """As many similar pairs as dissimilar ones, drawn at random from all that there are."""
    generator = np.random.default_rng(seed)
    texts = list({tuple(words(line)): line for line in lines}.values())
    pairs = _balanced(texts, *find_pairs(texts, generator))
    if len(pairs) < ENOUGH_PAIRS:
        log.info("The queries give only %d labelled pairs, so shortened copies are added.", len(pairs))
        texts += [_shortened(line, generator) for line in texts if len(line.split()) > 2]
        pairs = _balanced(texts, *find_pairs(texts, generator))
    if not len(pairs):
        raise DialogkitError(
            f"The training queries, {len(lines):,} in all, are too few to mine similar and dissimilar pairs "
            "from. Add more scripts, or give labelled pairs with --train FILE."
        )
    return Labelled(texts, pairs, np.arange(len(pairs)) < len(pairs) // 2)


def _balanced(texts: Sequence[str], similar: Integers, dissimilar: Integers) -> Integers:
    """Similar pairs, then as many dissimilar ones whose shorter sentences are of like lengths.

    Nearly all similar pairs are short. Unmatched, they teach that "It?" is a paraphrase of anything.
    The longer sentence is left free, so that the model learns that a paraphrase is about as long.
    """
    size_class = (2 * np.log2([len(leaves(text)) for text in texts])).astype(int)
    classes = [size_class[pairs].min(1) for pairs in (similar, dissimilar)]
    first, second = [similar[:0]], [dissimilar[:0]]
    for size in np.intersect1d(*classes):
        alike, unlike = similar[classes[0] == size], dissimilar[classes[1] == size]
        first.append(alike[: len(unlike)])
        second.append(unlike[: len(alike)])
    return np.concatenate(first + second)


def pairs_by_wordnet(
    alpha: float, texts: Sequence[str], generator: np.random.Generator, progress: Progress = silent
) -> list[Integers]:
    """Each pair in a band draws a random key, and the lowest keys stay, so one block is all that is held."""
    similarity = Similarity(texts, alpha)
    kept = [np.empty((0, 3)), np.empty((0, 3))]  # key, first, second
    step = max(1, _BLOCK_CELLS // len(texts))
    for start in range(0, len(texts), step):
        progress("Mining labels", start, len(texts))
        # Rounded, so that a score of exactly 0.7 is outside its band however the sums were ordered.
        block = np.triu(similarity.block(slice(start, start + step), slice(start, None)), 1).round(6)
        for band, ((low, high), limit) in enumerate([(SIMILAR, MAX_SIMILAR), (DISSIMILAR, MAX_DISSIMILAR)]):
            pairs = np.argwhere((block > low) & (block < high)) + start
            drawn = np.vstack([kept[band], np.column_stack([generator.random(len(pairs)), pairs])])
            # A stable sort merges into the sorted part in linear time.
            kept[band] = drawn[drawn[:, 0].argsort(kind="stable")[:limit]]
    return [drawn[:, 1:].astype(int) for drawn in kept]


def _shortened(line: str, generator: np.random.Generator) -> str:
    parts = line.split()
    dropped = generator.choice(len(parts), max(1, len(parts) // 4), replace=False).tolist()
    return " ".join(part for place, part in enumerate(parts) if place not in dropped)
