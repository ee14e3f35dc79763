import io
import json
import os
import shutil
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import settings

from dialogkit.cli.app import main

os.environ["DIALOGKIT_JUDGE"] = "none"  # the tests of the judge ask for one
if "PYTEST_XDIST_WORKER" in os.environ:  # the workers take the cores already
    os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def rows(self):
        return [json.loads(line) for line in self.out.split("\n") if line]


class Keyboard(io.TextIOWrapper):
    def isatty(self):
        return True


def run_command(*arguments, stdin="", typed=None, status=0):
    """Run `dialogkit ARGUMENTS` in this process and check its exit status. `typed` comes from a terminal."""
    out, err = (io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True) for _ in range(2))
    source = (Keyboard if typed else io.TextIOWrapper)(
        io.BytesIO((typed or stdin).encode()), encoding="utf-8"
    )
    with (
        redirect_stdout(out),
        redirect_stderr(err),
        mock.patch.object(sys, "stdin", source),
        pytest.raises(SystemExit) as stop,
    ):
        main([str(argument) for argument in arguments])
    result = Result(stop.value.code or 0, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())
    if typed:
        result.out = result.out.replace("you> ", "")
    assert result.status == status, result.err
    return result


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    folder = tmp_path / "wörk space"
    monkeypatch.setenv("DIALOGKIT_WORKSPACE", str(folder))
    return folder


@pytest.fixture
def run(workspace):
    """`run("scrape", folder)` runs a command on the test's own workspace."""
    return run_command


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("DIALOGKIT_TEST_DATA")
    if not folder:
        pytest.skip("DIALOGKIT_TEST_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """A folder with an untrained two-layer BERT that spells words out, so that tests need no download."""
    import string

    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("encoder")
    letters = string.ascii_lowercase + string.digits
    pairs = [first + second for first in string.ascii_lowercase for second in string.ascii_lowercase]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.punctuation, *letters, *pairs]
    pieces += [f"##{piece}" for piece in [*letters, *pairs]]
    BertTokenizer(vocab={piece: number for number, piece in enumerate(pieces)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    BertModel(BertConfig(vocab_size=len(pieces), **sizes)).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def sample_workspace(tmp_path_factory):
    """The embedded sample as pairs. Copy it before changing it."""
    folder = tmp_path_factory.mktemp("sample") / "workspace"
    run_command("scrape", Path(__file__).parents[1] / "corpora" / "sample", "-w", folder)
    run_command("build-pairs", "--min-similarity", 0, "-w", folder)
    return folder


@pytest.fixture(scope="session")
def trained_workspace(sample_workspace, tiny_encoder, tmp_path_factory):
    """The same, with a FIRE model that has had a few steps over the tiny encoder."""
    folder = shutil.copytree(sample_workspace, tmp_path_factory.mktemp("trained") / "workspace")
    run_command(
        "train",
        "fire",
        "--encoder",
        tiny_encoder,
        "--steps",
        4,
        "--set",
        "width=16",
        "--set",
        "validations=2",
        "-w",
        folder,
    )
    return folder
