import time
from textwrap import indent, wrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialogkit.scraping.documents import read_document
from dialogkit.scraping.parsing import parse
from dialogkit.scraping.sources import Document, Skipped

NAMES = ["ADA", "BO", "DR. KHAN", "GUARD 2", "ZOË"]
PIECES = [
    *NAMES,
    *"()[]{}*:\n\t\r\f@^~!.#>-/_",
    "\n\n",
    "    ",
    " " * 20,
    "INT. ",
    "(MORE)",
    "12.",
    "CUT TO:",
    "/*",
    "[[",
    "<pre>",
    "<p>",
    "<br>",
    "</pre>",
    "&#0;",
    "Yes, I do. ",
    "Ada: ",
    "\ufdd0",
    "\x85",
    *(
        "ACT I",
        "Enter ",
        "ADA.",
        "Exit",
        "0:12",
        "1. ",
        "：",
        "**",
        "'''",
        "{{a|",
        "}}",
        "|",
        "{|",
        "<i>",
        "<td>",
    ),
    *("\n00:00:01.000 --> 00:00:02.000\n", "<v A>", "- ", "...", "\\N", "\\par ", "\\u-1", "\\'", "---\n"),
    *(
        "\n<ada> ",
        "\n<bo> ",
        "\nQ. ",
        "\nA. ",
        "\nAda - ",
        "\n[Bo] ",
        ">> ",
        "（",
        "「",
        "<dt>",
        "<dd>",
        "<b>Bo</b> ",
    ),
    "\n[Events]\nDialogue: 0,0:00:01.00,0:00:02.00,,,0,0,0,,",
]

sentences = st.lists(
    st.sampled_from(["you", "I", "tea", "never", "asked", "why"]), min_size=1, max_size=25
).map(lambda words: f"Well, {' '.join(words)}.")
# Everyone speaks more than once, as in any real script.
dialogs = st.lists(st.tuples(st.sampled_from(NAMES), sentences), min_size=2, max_size=8).map(
    lambda turns: turns * 3
)


def turns_of(text, name):
    return [(speech.speaker, speech.text) for speech in read_document(text.encode(), name).speeches]


@given(
    dialogs, st.integers(0, 15), st.integers(4, 15), st.integers(4, 15), st.integers(28, 45), st.booleans()
)
def test_a_screenplay_is_read_back_at_any_margins(dialog, action, inset, hang, width, blank_lines):
    blocks = [" " * action + "INT. KITCHEN - DAY"]
    for speaker, text in dialog:
        speech = indent("\n".join([" " * hang + speaker, *wrap(text, width)]), " " * (action + inset))
        blocks += [
            " " * action + "The kettle boils over, and nobody gets up to take it off the stove.",
            speech,
        ]
    assert turns_of(("\n\n" if blank_lines else "\n").join(blocks), "a.txt") == dialog


@given(dialogs, st.integers(30, 200), st.sampled_from(["\n", "\n\n", " "]))
def test_a_transcript_is_read_back_at_any_width(dialog, width, between):
    speeches = ("\n".join(wrap(f"{name}: {text}", 999 if between == " " else width)) for name, text in dialog)
    assert turns_of(between.join(speeches), "a.txt") == dialog


@given(
    st.lists(st.sampled_from(PIECES), max_size=150),
    st.sampled_from([".txt", ".html", ".fountain", ".fdx", ".md", ".wiki", ".srt", ".vtt", ".ass", ".rtf"]),
)
def test_any_text_gives_turns_in_order_or_a_reason(pieces, suffix):
    result = parse(Document(f"/a{suffix}", ("{\\rtf1 " * (suffix == ".rtf") + "".join(pieces)).encode()))
    if isinstance(result, Skipped):
        assert result.reason
        return
    turns = result.turns("a").to_pydict()
    assert turns["line"] == sorted(turns["line"])
    assert turns["scene"] == sorted(turns["scene"])
    assert all(turns["speaker"])
    assert all(text and text == " ".join(text.split()) for text in turns["text"])


@pytest.mark.parametrize(
    "unit", ["(", " ", "A", "*a ", "[[", "/*", "<b ", "A: ", "A\n", "(a\n", "1\n", "- ", "\n"]
)
@pytest.mark.parametrize("suffix", [".html", ".fountain", ".wiki"])
def test_repetition_takes_no_more_than_linear_time(unit, suffix):
    started = time.process_time()
    parse(Document(f"/a{suffix}", f"INT. A\n\n    ADA\nYes {unit * 20_000} no.\n\n    ADA\nSo.".encode()))
    assert time.process_time() - started < 2  # quadratic work on this much takes far longer
