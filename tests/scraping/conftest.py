from textwrap import dedent

import pytest


@pytest.fixture
def read(run, tmp_path):
    """`read(content, name)` scrapes one file and returns its exported turns."""

    def scrape_and_export(content, name="script.txt"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else dedent(content).encode())
        run("scrape", path)
        return [turn for turn in run("export", "turns").rows if turn["script"] == path.stem]

    return scrape_and_export


@pytest.fixture
def said(read):
    """Like `read`, but each turn is "Speaker: text"."""
    return lambda *arguments: [f"{turn['speaker']}: {turn['text']}" for turn in read(*arguments)]
