"""Each fault is a passage set inside an ordinary scene."""

import pytest

from dialogkit.storage.records import Role
from dialogkit.storage.turns import Turns

BEFORE = """\
INT. LIGHTHOUSE - NIGHT

Rain hammers the glass. INES winds the clockwork while TOBY sulks.

                    INES
          Did you trim the wick tonight?

                    TOBY
          I trimmed it twice, as you asked.

She checks it all the same, and wipes her hands on her long apron.

"""
AFTER = """
The lamp turns above them and throws its beam far out over the water.

                    INES
          Go to bed.

                    TOBY
          Good night.
"""
FRAME = [
    "Ines: Did you trim the wick tonight?",
    "Toby: I trimmed it twice, as you asked.",
    "Ines: Go to bed.",
    "Toby: Good night.",
]

PASSAGES = {
    "shouting": (
        """\
                    INES
          TOBY
          GET DOWN FROM THERE
          or I'll come up.

                    TOBY
          SEE YOU LATER.
""",
        ["Ines: TOBY GET DOWN FROM THERE or I'll come up.", "Toby: SEE YOU LATER."],
    ),
    "capitalised action": (
        """\
THE DOOR BURSTS OPEN
and the storm comes in with it.

TOBY

Dives under the table.

                    CLOSE ON THE KEY
It glints.
""",
        [],
    ),
    "unusual cues": (
        """\
                    DIVER #2
          Permission to land?

                    DR. O'HARA (V.O.)
          Granted.

                    RENÉE
          Merci.

                    McCOY
          Mind the rocks.

                    R2-B4
          Beep.

                    INES             [new line]
          Who are you all?

                    TOBY                 see p.4
          Guests.
""",
        [
            "Diver #2: Permission to land?",
            "Dr. O'Hara: Granted.",
            "Renée: Merci.",
            "McCoy: Mind the rocks.",
            "R2-B4: Beep.",
            "Ines: Who are you all?",
            "Toby: Guests.",
        ],
    ),
    "page break": (
        """\
                    INES                          *
          My mother kept this light,              *
          and before that
                    (MORE)

                                   (CONTINUED)
\f                                            12.
CONTINUED: (2)

                    INES (CONT'D)
          her mother did.
                                            13.
          So will you.
""",
        ["Ines: My mother kept this light, and before that her mother did. So will you."],
    ),
    "running header": (
        "".join(
            f"                    {name}\n          One moment,\n\n"
            f"THE KEEPER - Blue Draft 3/4/21      {page}.\n\n          please.\n\n"
            for page, name in enumerate(["INES", "TOBY", "INES"], 7)
        ),
        ["Ines: One moment, please.", "Toby: One moment, please.", "Ines: One moment, please."],
    ),
    "spoken number": ("                    TOBY\n          42.\n", ["Toby: 42."]),
    "side by side": (
        """\
          INES                          TOBY
     You never listen to           (over her)
     a word I say.                 I heard you the
                                   first time.
""",
        ["Ines: You never listen to a word I say.", "Toby: I heard you the first time."],
    ),
    "lyrics": (
        """\
                    TOBY
               (singing)
          OH, THE TIDE GOES OUT
          AND THE TIDE COMES IN

          And I never learned to swim
""",
        ["Toby: OH, THE TIDE GOES OUT AND THE TIDE COMES IN And I never learned to swim"],
    ),
    "long parenthetical": (
        """\
                    INES
               (looking for her
               glasses, which are
               on her head)
          Where (sighs) are they?
               (finds them
          Never mind.
""",
        ["Ines: Where are they? Never mind."],
    ),
    "action with no blank line": (
        """\
                    INES
          Hold this.
She hands him the oil can.
                    TOBY
          It leaks.
""",
        ["Ines: Hold this.", "Toby: It leaks."],
    ),
    "unindented speech after a parenthetical": (
        """\
                    INES
          The glass is cracked.
               (beat)
Right across, from the top
to the sill.
               (softly,
               to Toby)
Nobody is to blame.
          Not this time.

Rain drips on the stairs.

                    TOBY
          It was a gull.
               (shrugs)
Ines turns away.
""",
        [
            "Ines: The glass is cracked. Right across, from the top to the sill. Nobody is to blame. "
            "Not this time.",
            "Toby: It was a gull.",
        ],
    ),
    "garbled text": ("                    TOBY\n          Itâ€™s the cafÃ©.\n", ["Toby: It’s the café."]),
}


@pytest.mark.parametrize("fault", PASSAGES)
def test_passage(said, fault):
    passage, expected = PASSAGES[fault]
    assert said(BEFORE + passage + AFTER) == FRAME[:2] + expected + FRAME[2:]


SCRIPT = BEFORE + AFTER
LAYOUTS = {
    "tabs.txt": SCRIPT.replace(" " * 10, "\t\t"),
    "flush left.txt": SCRIPT.replace(" " * 10, ""),
    "no blank lines.txt": SCRIPT.replace("\n\n", "\n"),
    "blank after cues.txt": SCRIPT.replace("INES\n", "INES\n\n").replace("TOBY\n", "TOBY\n\n"),
    "title case.txt": SCRIPT.replace("INES", "Ines").replace("TOBY", "Toby"),
    "colons.txt": SCRIPT.replace("INES\n", "INES:\n").replace("TOBY\n", "TOBY:\n"),
    "menus.html": f"<title>Scripts</title><ul><li>HOME<li>Genres: All</ul><script>A: 1</script>"
    f"<pre>{SCRIPT}</pre><p>LINKS<br>Write to us",
    "colour codes.txt": SCRIPT.replace("INES\n", "\x1b[1mINES\x1b[0m\n"),
    "breaks.html": SCRIPT.replace("\n", "\n<br>"),
    "hard spaces.html": SCRIPT.replace("  ", "&nbsp;&nbsp;").replace("\n", "<br>\n"),
    "paragraphs.html": "".join(f"<p>{line}</p>\n" for line in SCRIPT.replace("  ", "").split("\n") if line),
    "unclosed tags.html": "<title>The Keeper<pre>" + "<font size=2><b>" * 3000 + SCRIPT,
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_layout(said, name):
    assert said(LAYOUTS[name], name) == FRAME


def test_lost_line_ends(said):
    indented = "".join(f"     {line}" for line in (SCRIPT * 8).split("\n") if line)
    assert said(f"<pre>{indented}</pre>", "one line.html") == FRAME * 8


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_encodings_and_line_ends(read, encoding, line_end):
    turns = read(SCRIPT.replace("bed", "the café’s loft").replace("\n", line_end).encode(encoding))
    assert [turn["line"] for turn in turns] == [5, 8, 16, 19]
    assert turns[2]["text"] == "Go to the café’s loft."


def test_action_that_shares_the_margin_of_speech(said):
    script = """\
        INES
        Did you trim the wick tonight?
        Toby nods, and hides the scissors.

        TOBY
        I trimmed it twice, as you asked.
        The whole tower shakes as a wave comes over the rocks and up the stairs.

        INES
        I had better look at it myself.
        Toby, you stay here.

        TOBY
        Yes, I will stay right here, Ines.
        """
    assert said(script * 3)[:4] == [
        *FRAME[:2],
        "Ines: I had better look at it myself. Toby, you stay here.",
        "Toby: Yes, I will stay right here, Ines.",
    ]


def test_headings_and_transitions_divide_scenes_and_shots_do_not(read):
    speech = "                    INES\n          Again.\n\n"
    lines = [
        "CLOSE ON TOBY",
        "12  EXT. JETTY - DAWN  12",
        " " * 40 + "CUT TO:\n\nInt. boat",
        "BOATHOUSE - LATER",
    ]
    turns = read(BEFORE + "".join(f"{line}\n\n{speech}" for line in lines))
    assert [turn["scene"] for turn in turns] == [1, 1, 1, 2, 3, 4]


def test_several_speakers_keep_their_cue_and_are_a_chorus(read, workspace):
    cues = ["INES/TOBY", "INES AND TOBY", "ALL", "GANG LEADER"]
    turns = read(BEFORE + "".join(f"                    {cue}\n          Land!\n\n" for cue in cues))
    assert [turn["speaker"] for turn in turns[2:]] == ["Ines/Toby", "Ines and Toby", "All", "Gang Leader"]
    assert next(Turns(workspace).batches())["role"].to_pylist()[2:] == [Role.CHORUS] * 3 + [Role.SPOKEN]


@pytest.mark.parametrize("form", ["{}\n{}\n", "{}\n\n{}\n", " " * 20 + "{}\n" + " " * 10 + "{}\n"])
@pytest.mark.parametrize("minor", ["Night Porter", "A VERY OLD CLERK"])
def test_a_cue_that_is_used_once_or_in_another_case(said, form, minor):
    turns = [("ADA", "Who is there?"), ("BO", "Only me.")] * 6
    turns.insert(5, (minor, "The desk is closed."))
    script = "INT. HOTEL - NIGHT\n\nRain beats on the glass of the door.\n\n"
    assert said(script + "\n".join(form.format(*turn) for turn in turns)) == [
        f"{name.title()}: {text}" for name, text in turns
    ]


def test_numbered_speeches_a_repeated_heading_and_a_long_speech_after_a_beat(read):
    tale = "There was a clock in the hall that ran backwards. " * 3
    turns = read(
        "INT. HALL - DAY\n\n1 - ADA\nListen.\n\nShe sits down.\n\n2 - BO\nGo on.\n\n"
        "INT. HALL - DAY (CONT'D)\n\n"
        + "".join(
            f"{n} - {name}\nWell.\n\nA clock strikes.\n\n" for n, name in enumerate(["ADA", "BO"] * 6, 3)
        )
        + f"15 - ADA\nSo.\n(beat)\n{tale}\n"
    )
    assert (turns[-1]["speaker"], turns[-1]["scene"], turns[-1]["text"]) == ("Ada", 1, f"So. {tale.strip()}")


def test_a_watermark_is_nobody_but_a_character_may_be_a_letter(said):
    def passage(n):
        letter = f"\n\n\n{' ' * (44 + 3 * n)}D\n"
        cue, speech = " " * 20, " " * 10
        return f"{cue}M\n{speech}Report.\n\n{cue}INES\n{speech}The lamp is{letter}{speech}out again.\n\n"

    turns = said(BEFORE + "".join(map(passage, range(4))) + AFTER)
    assert turns == FRAME[:2] + ["M: Report.", "Ines: The lamp is out again."] * 4 + FRAME[2:]


def test_characters_whose_names_are_numbers(said):
    cues = ["4", "11"] * 4 + ["4 (CONT'D)"]
    script = "".join(f"{' ' * 30}{cue}\n{' ' * 20}Is it on?\n\n{' ' * 10}The lamp hums.\n\n" for cue in cues)
    assert said(f"INT. SHED - DAY\n\n{script}{'2':>70}\n") == [f"{cue.split()[0]}: Is it on?" for cue in cues]
