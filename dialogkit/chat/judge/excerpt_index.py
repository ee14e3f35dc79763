"""Every excerpt of a corpus's responses, and the end of every query, with a vector for each."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from dialogkit.chat.judge.excerpts import Excerpt, closing_words, excerpts_of, find_names
from dialogkit.chat.judge.line_memory import LINE_TOKENS
from dialogkit.corpus.store import Corpus
from dialogkit.encoders.sentences import Encoder
from dialogkit.progress import Progress
from dialogkit.retrieval.line_vectors import write_line_vectors
from dialogkit.storage.arrays import Flags, Floats, Integers, TextColumn, load_array, save_array, save_texts
from dialogkit.storage.workspace import Draft, Kind
from dialogkit.text import numbered

EXCERPTS = Kind("index/excerpts", "dialogkit chat")
MOST_PAIRS = 80_000  # of a larger corpus, the rest is reached through the selector's shortlist alone
MOST_WORDS = 40
_VERSION = "1"  # of the rules that cut excerpts
_BLOCK_LINES = 2048


@dataclass(frozen=True)
class Uses:
    """A row for each place where a line is an excerpt, in the order of the pairs."""

    line: Integers
    pair: Integers
    query: Integers  # the line that ends the pair's query
    whole: Flags  # nothing of the turn is left out, but for a name


class ExcerptIndex:
    def __init__(self, corpus: Corpus, encoder: Encoder, progress: Progress) -> None:
        """Encodes first whichever lines are new."""
        self._corpus = corpus
        inputs = {"pairs": corpus.artifact.fingerprint, "rules": _VERSION}
        folder = corpus.workspace.open_fresh(
            EXCERPTS, inputs, partial(_build, corpus, encoder, progress)
        ).folder
        self.text = TextColumn(folder, "text")
        self.names = frozenset(TextColumn(folder, "names").tolist())
        self.words: Integers = load_array(folder / "word-counts.npy")
        line, pair, query, whole = load_array(folder / "uses.npy")
        self.uses = Uses(line, pair, query, whole > 0)
        self.pairs = len(np.unique(pair))
        self.line_of = numbered(self.text.tolist()).get
        self._vectors = torch.from_numpy(np.load(folder / "vectors.npy", mmap_mode="c")).view(
            len(self.text), -1
        )

    def __len__(self) -> int:
        return len(self.text)

    def cosines(self, vectors: Floats) -> Floats:
        """[vectors, lines]. In torch, as the threads of numpy's BLAS would spin on and slow the judge."""
        sought = torch.from_numpy(vectors)
        return torch.cat([sought @ block.float().T for block in self._vectors.split(_BLOCK_LINES)], 1).numpy()

    def excerpts(self, pair: int) -> Iterator[Excerpt]:
        return _excerpts(self._corpus, pair, self.names)


def _excerpts(corpus: Corpus, pair: int, names: frozenset[str]) -> Iterator[Excerpt]:
    row = corpus.response[pair]
    turn = corpus.text[row]
    if corpus.given[pair]:  # somebody wrote it as the answer, so it is never cut
        return iter([Excerpt(turn, ((0, len(turn)),), whole=True)])
    excerpts = excerpts_of(turn, corpus.speaker_name[corpus.speaker[row]], names)
    return (excerpt for excerpt in excerpts if len(excerpt.text.split()) <= MOST_WORDS)


def _build(corpus: Corpus, encoder: Encoder, progress: Progress, draft: Draft) -> None:
    pairs = np.flatnonzero(~corpus.single_turn)
    if len(pairs) > MOST_PAIRS:  # by a hash, so that a corpus which grows keeps most of its choice
        pairs = np.sort(pairs[corpus.text.hashes(corpus.response[pairs]).argsort()[:MOST_PAIRS]])
    turns = corpus.text.take(np.union1d(corpus.response[pairs], corpus.query[pairs]))
    names = frozenset(find_names(turns, corpus.speaker_name.tolist()))

    lines: dict[str, int] = {}
    uses = []
    for pair in pairs.tolist():
        query = lines.setdefault(closing_words(corpus.text[corpus.query[pair]]), len(lines))
        for excerpt in _excerpts(corpus, pair, names):
            uses.append((lines.setdefault(excerpt.text, len(lines)), pair, query, excerpt.whole))

    folder = draft.folder
    save_texts(folder, "text", lines)
    save_texts(folder, "names", sorted(names))
    save_array(folder / "uses.npy", np.array(uses, np.int32).reshape(-1, 4).T)
    save_array(folder / "word-counts.npy", np.array([len(line.split()) for line in lines], np.int32))
    previous = corpus.workspace.open_if_whole(EXCERPTS)
    draft.counts = write_line_vectors(
        draft,
        TextColumn(folder, "text"),
        np.arange(len(lines)),
        partial(encoder.embed, max_tokens=LINE_TOKENS),
        previous.folder if previous else None,
        progress,
    )
