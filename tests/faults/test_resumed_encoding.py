"""A corpus's encoding goes on where it was stopped, and never with another encoder's vectors."""

import shutil

import pytest

from dialogkit import Workspace
from dialogkit.corpus.store import Corpus
from dialogkit.encoders.linear import SAMPLE_LINES
from dialogkit.encoders.sentences import Encoder
from dialogkit.retrieval import line_vectors
from dialogkit.storage.workspace import UNFINISHED, Kind

BLOCK = 20


class Meter:
    """Counts the lines that are encoded, and presses Ctrl-C once they pass `limit`."""

    def __init__(self, monkeypatch):
        self.lines, self.limit, tokenize = 0, None, Encoder.tokenize

        def counted(encoder, texts, *arguments):
            if self.limit is not None and self.lines >= self.limit:
                raise KeyboardInterrupt
            self.lines += len(texts) * (texts is not SAMPLE_LINES)  # to which int8 weights are fitted
            return tokenize(encoder, texts, *arguments)

        monkeypatch.setattr(Encoder, "tokenize", counted)
        monkeypatch.setattr(line_vectors, "_BLOCK_LINES", BLOCK)


@pytest.fixture
def build(run, trained_workspace, workspace, monkeypatch):
    """Runs a command that makes `folder`, and gives that one's fingerprint and the lines encoded."""
    shutil.copytree(trained_workspace, workspace)
    meter = Meter(monkeypatch)

    def build(folder, *command, stop_after=None):
        kind = Kind(folder, "")
        if Workspace(workspace).has(kind):
            Workspace(workspace).remove(kind)
        meter.lines, meter.limit = 0, stop_after
        run(*command, status=130 if stop_after else 0)
        return None if stop_after else (Workspace(workspace).open(kind).fingerprint, meter.lines)

    return build


@pytest.mark.parametrize("kind", ["dense", "fire"])
@pytest.mark.parametrize(("lost_bytes", "blocks_kept"), [(0, 3), (5, 2)])
def test_only_the_rest_is_encoded(build, workspace, tiny_encoder, kind, lost_bytes, blocks_kept):
    step = {
        "dense": ["index/dense", "build-index", "--kind", "dense", "--encoder", tiny_encoder],
        "fire": ["index/fire/default", "chat", "--using", "fire"],
    }[kind]
    fingerprint, lines = build(*step)
    build(*step, stop_after=3 * BLOCK)
    journal = workspace / step[0] / UNFINISHED
    journal.write_bytes(journal.read_bytes()[: -lost_bytes or None])  # as a kill may leave it
    assert build(*step) == (fingerprint, lines - blocks_kept * BLOCK)
    assert not journal.exists()


def test_another_encoder_starts_afresh(build, tiny_encoder, tmp_path):
    other = Encoder.load(tiny_encoder).requires_grad_(False)
    other.transformer.get_input_embeddings().weight.neg_()
    other.save(tmp_path / "other")
    step = ["index/dense", "build-index", "--kind", "dense", "--encoder"]
    clean = build(*step, tmp_path / "other")
    build(*step, tiny_encoder, stop_after=3 * BLOCK)
    assert build(*step, tmp_path / "other") == clean


def test_the_users_files_are_neither_written_nor_deleted(build, workspace, tiny_encoder):
    notes = workspace / "index" / "dense" / ".unfinished"
    notes.parent.mkdir(parents=True, exist_ok=True)
    step = ["index/dense", "build-index", "--kind", "dense", "--encoder", tiny_encoder]
    build(*step, stop_after=BLOCK)
    notes.write_text("mine")
    notes.with_name(UNFINISHED).unlink()
    notes.with_name(UNFINISHED).symlink_to(notes)
    build(*step)
    assert notes.read_text() == "mine"


def test_a_changed_corpus_takes_no_vector_of_the_old_one(build, run, workspace, tiny_encoder):
    step = ["index/dense", "build-index", "--kind", "dense", "--encoder", tiny_encoder]
    build(*step, stop_after=3 * BLOCK)
    script = Corpus(Workspace(workspace)).script_name[0]
    run("remove", script)
    run("build-pairs")
    assert build(*step)[0] == build(*step)[0]
