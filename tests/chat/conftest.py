import pytest

from dialogkit.encoders.sentences import Encoder
from dialogkit.encoders.usage import EncoderUnavailableError


@pytest.fixture
def offline(monkeypatch):
    def unavailable(*arguments, **options):
        raise EncoderUnavailableError("no connection")

    monkeypatch.setattr(Encoder, "load", unavailable)
    monkeypatch.setattr(Encoder, "open", unavailable)
