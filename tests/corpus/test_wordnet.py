import html

import pytest

from dialogkit.corpus import wordnet
from dialogkit.text import words


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("mice", "The mouse", 2 * 4 / (4 + 6)),  # an irregular noun; "mouse" is two verbs as well
        ("automobiles", "car", 2 * 1 / (2 + 5)),
        ("Geese!", "geese, geese", 1),
        ("soup", "ladder", 0),
        ("the", "", 0),
    ],
)
def test_equation_7(first, second, expected):
    assert wordnet.similarity([first], [second]).tolist() == [pytest.approx(expected)]


def test_every_word_of_the_real_scripts_has_the_synsets_that_nltk_gives(real_data, monkeypatch):
    import nltk

    monkeypatch.setattr(nltk.data, "path", [str(real_data / "nltk_data")])
    reader = nltk.corpus.wordnet
    chunks = set()
    for path in (real_data / "scripts").glob("*/*"):
        chunks.update(path.read_bytes().split())
    vocabulary = sorted(set(words(html.unescape(b" ".join(chunks).decode(errors="replace")))))
    assert len(vocabulary) > 100_000

    numbers = {synset: number for number, synset in enumerate(reader.all_synsets())}
    ours = wordnet.word_synsets(vocabulary).tolil().rows
    assert [
        word
        for word, found in zip(vocabulary, ours, strict=True)
        if set(found) != {numbers[synset] for synset in reader.synsets(word)}
    ] == []
