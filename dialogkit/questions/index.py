"""The stored form of a sheet: its vectors and n-grams, a copy of its encoder, and its bar."""

import logging
import shutil
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import xxhash
from scipy.sparse import csr_array

from dialogkit.corpus.store import Corpus
from dialogkit.progress import Progress, silent
from dialogkit.questions.background import FILES, background
from dialogkit.questions.bar import Bar
from dialogkit.questions.features import BUCKETS, Features, Likeness, Space, character_grams, rarities
from dialogkit.questions.layout import Layout
from dialogkit.questions.matcher import Matcher
from dialogkit.retrieval.dense_search import Neighbours
from dialogkit.retrieval.index import index_place
from dialogkit.retrieval.line_vectors import write_line_vectors
from dialogkit.storage.arrays import Flags, Floats, load_array, save_array
from dialogkit.storage.workspace import Artifact, Draft, Kind, checksum

if TYPE_CHECKING:
    from dialogkit.encoders.sentences import Encoder

MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_BY_MEANING = Kind("index/sheet", "dialogkit chat")
_BY_WORDS = Kind("index/sheet-words", "dialogkit chat")
_DENSE = index_place("dense")
_METHOD = 3  # raise it with any change to the scores, so that stored bars are measured again
_MOST_QUESTIONS_ENCODED_UNASKED = 200_000
_STORED_TOKENS = 32  # an answer's opening gives its subject, and the rest would take most of the time

logger = logging.getLogger(__name__)


class SheetIndex:
    def __init__(self, folder: Path, encoder: Encoder | None) -> None:
        self.layout = Layout.load(folder)
        self._encoder = encoder
        lines = background()
        if encoder:
            parts = [Neighbours(folder).vectors, load_array(folder / "background.npy")]
            vectors = np.concatenate(parts, dtype=np.float32)
        else:
            vectors = np.empty((len(self.layout.turns) + len(lines.texts), 0), np.float32)
        columns, offsets = load_array(folder / "grams.npy"), load_array(folder / "grams-offsets.npy")
        grams = csr_array((np.ones(len(columns), bool), columns, offsets), shape=(len(vectors), BUCKETS))
        sheet_rows = len(self.layout.turns)
        self._space = Space(vectors[sheet_rows:][lines.off_topic].mean(0), rarities(grams))
        labels = np.concatenate([self.layout.labels, sheet_rows + lines.groups])
        self.matcher = Matcher(
            self._space.features(vectors, grams), labels, len(self.layout.keys), sheet_rows
        )

    @classmethod
    def open(cls, corpus: Corpus, questions: Flags, progress: Progress = silent) -> tuple[Self, Bar]:
        """An index that is missing or stale is built first. Without an encoder, it goes by words."""
        workspace = corpus.workspace
        inputs = {
            "pairs": corpus.artifact.fingerprint,
            "questions": xxhash.xxh3_64_hexdigest(np.packbits(questions).tobytes()),
            "method": " ".join([str(_METHOD), *map(checksum, FILES)]),
        }
        if np.count_nonzero(questions) <= _MOST_QUESTIONS_ENCODED_UNASKED or workspace.has(_DENSE):
            from dialogkit.encoders.sentences import Encoder
            from dialogkit.encoders.usage import EncoderUnavailableError

            chosen = _chosen_by_user(corpus)
            try:
                artifact = workspace.open_fresh(
                    _BY_MEANING,
                    {**inputs, "encoder": chosen.fingerprint if chosen else "by language"},
                    partial(_build_by_meaning, corpus, questions, chosen, progress),
                )
                encoder = Encoder.open(artifact.folder / "encoder")
                return cls(artifact.folder, encoder), Bar(**artifact.settings["bar"])
            except EncoderUnavailableError:
                logger.warning(
                    "The encoder could not be downloaded, so questions are matched by their words."
                )
        else:
            logger.info("Questions are matched by words. To match by meaning: %s", _DENSE.command)

        def build(draft: Draft) -> None:
            _finish(corpus, Layout.of(corpus, questions), None, progress, draft)

        artifact = workspace.open_fresh(_BY_WORDS, inputs, build)
        return cls(artifact.folder, None), Bar(**artifact.settings["bar"])

    def features(self, lines: Sequence[str], progress: Progress = silent) -> Features:
        readable = [line.encode(errors="replace").decode() for line in lines]
        no_vectors = np.empty((len(lines), 0), np.float32)
        vectors = self._encoder.embed(readable, progress) if self._encoder else no_vectors
        return self._space.features(vectors, character_grams(readable))

    def likeness(self, line: str) -> Likeness:
        return self.matcher.features.likeness_to(self.features([line]))


def _chosen_by_user(corpus: Corpus) -> Artifact | None:
    """The dense index, if it was built with `--encoder`."""
    from dialogkit.encoders.usage import DEFAULT_ENCODER

    dense = corpus.workspace.open(_DENSE, verify=False) if corpus.workspace.has(_DENSE) else None
    return dense if dense and dense.settings["encoder"] != Path(DEFAULT_ENCODER).name else None


def _build_by_meaning(
    corpus: Corpus, questions: Flags, chosen: Artifact | None, progress: Progress, draft: Draft
) -> None:
    """An encoder that the workspace holds is not downloaded again, nor a line that it has encoded."""
    from dialogkit.encoders.sentences import Encoder

    layout = Layout.of(corpus, questions)
    name = chosen.settings["encoder"] if chosen else _encoder_for(corpus, layout)
    draft.settings["encoder"] = Path(name).name

    def holding_it(kind: Kind) -> Artifact | None:
        artifact = corpus.workspace.open_if_whole(kind)
        return artifact if artifact and artifact.settings["encoder"] == Path(name).name else None

    earlier = holding_it(_BY_MEANING)
    if earlier and any(earlier.inputs[key] != draft.inputs[key] for key in ("encoder", "method")):
        earlier = None
    if source := earlier or holding_it(_DENSE) or holding_it(_BY_MEANING):
        shutil.copytree(source.folder / "encoder", draft.folder / "encoder")
    else:
        Encoder.load(name).save(draft.folder / "encoder")
    encoder = Encoder.open(draft.folder / "encoder")

    def embed(texts: list[str]) -> Floats:
        return encoder.embed(texts, max_tokens=_STORED_TOKENS)

    known = earlier.folder if earlier else None
    draft.counts = write_line_vectors(draft, corpus.text, layout.turns, embed, known, progress)
    save_array(draft.folder / "background.npy", embed(background().texts))
    _finish(corpus, layout, encoder, progress, draft)


def _encoder_for(corpus: Corpus, layout: Layout) -> str:
    from dialogkit.encoders.usage import DEFAULT_ENCODER
    from dialogkit.questions.language import is_english

    responses = corpus.response[layout.pairs]
    if is_english([f"{corpus.text[turn - 1]} {corpus.text[turn]}" for turn in responses]):
        return DEFAULT_ENCODER
    logger.info("The sheet is not in English, so it gets the encoder %s (470 MB).", MULTILINGUAL_ENCODER)
    return MULTILINGUAL_ENCODER


def _finish(
    corpus: Corpus, layout: Layout, encoder: Encoder | None, progress: Progress, draft: Draft
) -> None:
    layout.save(draft.folder)
    grams = character_grams([*corpus.text.take(layout.turns), *background().texts])
    save_array(draft.folder / "grams.npy", grams.indices)
    save_array(draft.folder / "grams-offsets.npy", grams.indptr)
    draft.settings["bar"] = asdict(Bar.measure(SheetIndex(draft.folder, encoder).matcher, progress))
    draft.counts |= {"phrasings": len(layout.keys), "answers": int(layout.labels.max()) + 1}
