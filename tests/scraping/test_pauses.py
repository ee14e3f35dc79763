"""A speech goes on after `(beat)` and a blank line, and action there stays action."""

import pytest

TALE = "One spring a tinker came through and promised to do it for a loaf and a bed."
TURNS = [
    ("Ada", "Who oiled the wheel?", ""),
    ("Bram", "Nobody did.", "{pause}\n\n" + TALE),
    ("Ada", "Then it will seize.", "\nAda climbs the ladder."),
    ("Bram", "Mind the rung.", "{pause}\n\nBram leaves."),
    ("Ada", "Good.", "\nThe wheel stops."),
    ("Bram", "I heard that.", "(he leaves)\n\nThe door bangs in the wind."),
    ("Ada", "You were meant to.", ""),
]
LAYOUTS = {
    "indented": " " * 20 + "{name}\n" + " " * 10 + "{text}\n",
    "flush left": "{name}\n{text}\n",
    "transcript": "{name}: {text}\n",
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("pause", ["(beat)", "\n(a long pause)"])
def test_speech_after_a_pause_and_a_blank_line(said, layout, pause):
    indent = " " * 15 * (layout == "indented")
    script = "INT. MILL - DAY\n\nFlour hangs in the air over a floor that nobody has swept.\n\n"
    for name, text, after in TURNS:
        script += LAYOUTS[layout].format(name=name.upper(), text=text)
        script += after.format(pause=pause).replace("(", f"{indent}(") + "\n\n"
    expected = [f"{name}: {text}" + f" {TALE}" * (TALE in after) for name, text, after in TURNS]
    assert said(script) == expected
