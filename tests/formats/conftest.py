import pytest


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def pairs_of(run):
    """Import something, and give all the workspace's pairs."""

    def pairs_of(*arguments):
        run("import", *arguments)
        return [(row["query"], row["response"]) for row in run("export", "pairs").rows]

    return pairs_of
