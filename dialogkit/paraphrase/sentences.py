"""From text to the vectors of all its nodes."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

import numpy as np
import xxhash
from numpy.typing import NDArray

from dialogkit.encoders.word_vectors import WordVectors
from dialogkit.paraphrase.autoencoder import Autoencoder, Forest, unit
from dialogkit.paraphrase.defaults import Parser
from dialogkit.paraphrase.trees import (
    MAX_SENTENCE_CHARACTERS,
    Gaps,
    SpacyParser,
    Tree,
    fit_tree,
    leaves,
    letters,
)
from dialogkit.progress import Progress, silent
from dialogkit.storage.arrays import Floats, Integers, offsets_of
from dialogkit.text import words

_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_BLOCK_SENTENCES = 1024
_SHORTEST_STEM = 4


def numbers(text: str) -> frozenset[str]:
    return frozenset(found.replace(",", "") for found in _NUMBER.findall(text[:MAX_SENTENCE_CHARACTERS]))


def word_rarity(vectors: WordVectors, sentences: Sequence[Sequence[str]]) -> Floats:
    holders = Counter(chain.from_iterable(map(set, sentences)))
    counts = np.array([*(holders[word] for word in vectors.words), 0])
    return np.asarray(np.log1p(len(sentences) / (counts + 1)), np.float32)


class Bank:
    """Encoded sentences. Those of one length lie together, so that one matrix product serves them all."""

    def __init__(self, texts: Sequence[str], lengths: Integers, nodes: Floats, means: Floats) -> None:
        self.texts = texts
        self.lengths = lengths  # in words
        self.nodes = nodes  # the groups, end to end
        self.means = means
        self.numbers = [numbers(text) for text in texts]
        self.groups: dict[int, tuple[Integers, Floats]] = {}  # length: rows, and [2n-1, rows, width]
        self.places = np.empty(len(lengths), np.intp)  # of each sentence within its group
        start = 0
        for length in np.unique(lengths).tolist():
            rows = np.flatnonzero(lengths == length)
            self.places[rows] = np.arange(len(rows))
            end = start + (2 * length - 1) * len(rows)
            self.groups[length] = rows, nodes[start:end].reshape(2 * length - 1, len(rows), -1)
            start = end

    def __len__(self) -> int:
        return len(self.lengths)

    def nodes_of(self, row: int) -> Floats:
        """[2n-1, width]"""
        return self.groups[int(self.lengths[row])][1][:, self.places[row]]

    @cached_property
    def wordings(self) -> NDArray[np.uint64]:
        """Equal for sentences with the same words."""
        return np.array(
            [xxhash.xxh3_64_intdigest(" ".join(words(text)).encode()) for text in self.texts], np.uint64
        )

    @cached_property
    def number_counts(self) -> Integers:
        return np.array([len(found) for found in self.numbers])

    @cached_property
    def rows_by_number(self) -> dict[str, list[int]]:
        rows = defaultdict(list)
        for row, found in enumerate(self.numbers):
            for number in found:
                rows[number].append(row)
        return dict(rows)


@dataclass
class SentenceEncoder:
    vectors: WordVectors  # at unit length
    rarity: Floats  # for each word with a vector, and last for any other
    autoencoder: Autoencoder
    parser: Parser = "greedy"
    given_trees: dict[str, Gaps] = field(default_factory=dict)  # these win over the parser
    stems: bool = False  # whether "snores", with no vector, takes that of "snore"

    def embed(self, sentences: Sequence[Sequence[str]]) -> Floats:
        """The vectors of all words, end to end."""
        flat = list(chain.from_iterable(sentences))
        rows = self._rows(sentences)
        vectors = self.vectors.table[rows]
        for place in np.flatnonzero(rows < 0):
            # An unknown word, often a name, is near itself and far from every other.
            digest = hashlib.shake_128(flat[place].encode()).digest(self.vectors.width)
            vectors[place] = unit(np.frombuffer(digest, np.int8).astype(np.float32))
        return vectors

    def parse(self, texts: Sequence[str], progress: Progress = silent) -> list[Tree | None]:
        """The trees that do not depend on the autoencoder; None where it has to choose."""
        gaps = [self.given_trees.get(letters(text)) if self.given_trees else None for text in texts]
        if self.parser == "spacy":
            missing = [row for row, given in enumerate(gaps) if given is None]
            for row, parsed in zip(missing, self._spacy.parse([texts[row] for row in missing]), strict=True):
                progress("Parsing", row, len(texts))
                gaps[row] = parsed
        return [
            None if found is None else fit_tree(found, leaves(text))
            for text, found in zip(texts, gaps, strict=True)
        ]

    def complete(
        self, sentences: Sequence[Sequence[str]], parsed: Sequence[Tree | None]
    ) -> tuple[Floats, list[Tree]]:
        """The words' vectors, and a tree for every sentence."""
        vectors = self.embed(sentences)
        lengths = np.array([len(sentence) for sentence in sentences])
        missing = np.array([tree is None for tree in parsed])
        greedy: Iterator[Tree] = iter(())
        if missing.any():
            greedy = iter(self.autoencoder.greedy_trees(vectors[missing.repeat(lengths)], lengths[missing]))
        return vectors, [next(greedy) if tree is None else tree for tree in parsed]

    def encode(
        self, texts: Sequence[str], progress: Progress = silent, parsed: Sequence[Tree | None] = ()
    ) -> Bank:
        parsed = parsed or self.parse(texts, progress)
        sentences = [leaves(text) for text in texts]
        lengths = np.array([len(sentence) for sentence in sentences], np.int32)
        sizes = (int((2 * lengths - 1).sum()), len(texts))
        bank = Bank(texts, lengths, *(np.empty((size, self.vectors.width), np.float32) for size in sizes))
        for start in range(0, len(texts), _BLOCK_SENTENCES):
            progress("Encoding trees", start, len(texts))
            block = slice(start, start + _BLOCK_SENTENCES)
            vectors, trees = self.complete(sentences[block], parsed[block])
            bank.means[block] = self.means(sentences[block])
            nodes = self.autoencoder.encode(vectors, Forest(trees))
            for row, own in enumerate(np.split(nodes, np.cumsum(2 * lengths[block] - 1)[:-1]), start):
                bank.nodes_of(row)[:] = own
        return bank

    def means(self, sentences: Sequence[Sequence[str]]) -> Floats:
        """The direction of each one's mean word, where rare words count for more."""
        weighted = self.embed(sentences) * self.rarity[self._rows(sentences), None]
        return unit(np.add.reduceat(weighted, offsets_of(list(map(len, sentences)))[:-1]))

    def node_texts(self, text: str) -> list[str]:
        sentence = leaves(text)
        _, (tree,) = self.complete([sentence], self.parse([text]))
        return sentence + [" ".join(sentence[start:end]) for start, _, end in tree]

    def _rows(self, sentences: Sequence[Sequence[str]]) -> Integers:
        return np.array([self._row(word) for word in chain.from_iterable(sentences)], np.intp)

    def _row(self, word: str) -> int:
        rows = self.vectors.rows
        if self.stems and word not in rows and not _NUMBER.search(word):
            beginnings = (word[:end] for end in range(len(word) - 1, _SHORTEST_STEM - 1, -1))
            word = next(filter(rows.__contains__, beginnings), word)
        return rows.get(word, -1)

    @cached_property
    def _spacy(self) -> SpacyParser:
        return SpacyParser()
