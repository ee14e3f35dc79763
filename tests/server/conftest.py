import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

import dialogkit

PLAY = """scene,speaker,text
1,Ada,Is the bakery open yet?
1,Bo,It opens at nine.
1,Ada,Then we wait.
2,Bo,Where did you leave the ladder?
2,Ada,<img src=x onerror="document.title='run'"> Behind the shed.
2,Bo,Of course you did.
3,Zoë,Is the bakery open on Sundays?
3,Ada,Only in the summer.
3,Zoë,What a darn shame.
"""


def build_workspace(folder):
    (folder / "play.csv").write_text(PLAY, encoding="utf-8")
    dialogkit.import_corpus(folder / "play.csv", folder / "workspace")
    return folder / "workspace"


@contextmanager
def running(workspace, *options, key=""):
    """The address of `dialogkit serve`, which must end cleanly at Ctrl-C."""
    command = [sys.executable, "-m", "dialogkit", "serve", "--port", "0", "-w", workspace, *options]
    environment = {**os.environ, "DIALOGKIT_API_KEY": key}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0


@pytest.fixture
def serving():
    return running


@pytest.fixture
def own_workspace(tmp_path):
    return build_workspace(tmp_path)


@pytest.fixture(scope="session")
def served_workspace(tmp_path_factory):
    return build_workspace(tmp_path_factory.mktemp("served"))


@pytest.fixture(scope="session")
def address(served_workspace):
    with running(served_workspace, "--using", "tfidf") as address:
        yield address
