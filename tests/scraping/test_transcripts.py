import pytest

FRAME = ["Priya: Is the oven on?", "Gus: It was.", "Priya: And now?", "Gus: Now it's outside."]
EPISODE = "\n\n".join(FRAME)


def test_credits_and_menus_are_not_speakers(said):
    credits = (
        "Home: episodes\nWritten by: A. Baker\nTranscribed by: me\nAirdate: 3 May\nDirector: B. Cook\n\n"
    )
    assert said(f"{credits}{EPISODE}\n\nNote: I missed the ending.\nContact: the forum") == FRAME


def test_wrapped_lines_and_directions(said):
    episode = """\
        PRIYA [on radio]: Gus, I am going to say this once and
        once only: leave the dough alone until 4:30.
        (Gus takes his hands
        out of the bowl.)
        GUS (to the cat): She can see us. (Waves, then thinks
        better of it.) Can't she?
        PRIYA:
        Always.
        Gus freezes.
        GUS: (singing)

        "Rise, little loaf."
        """
    assert said(episode) == [
        "Priya: Gus, I am going to say this once and once only: leave the dough alone until 4:30.",
        "Gus: She can see us. Can't she?",
        "Priya: Always.",
        'Gus: "Rise, little loaf."',
    ]


@pytest.mark.parametrize(
    "line",
    [
        "[Scene: The yard, Gus is digging.]",
        "Scene: The yard.",
        "[Setting: Yard]",
        "INT. YARD - DAY",
        "(Cut to the yard.)",
        "[Gus's quarters]",
        "(Priya's apartment)",
        "-----",
        "Commercial Break",
    ],
)
def test_scene_lines(read, line):
    turns = read(f"[Scene: Bakery]\n\n{EPISODE}\n\n[Gus hides.]\n\n{EPISODE}\n{line}\n{EPISODE}")
    assert [turn["scene"] for turn in turns] == [1] * 8 + [2] * 4
    assert turns[7]["text"] == "Now it's outside."


def test_without_scene_lines_only_a_change_of_time_or_place_divides(read):
    turns = read(f"{EPISODE}\n\n(Gus sits.)\n\n{EPISODE}\n\n(An hour later, in the yard.)\n\n{EPISODE}")
    assert [turn["scene"] for turn in turns] == [1] * 8 + [2] * 4


def test_tags_that_open_or_close_inside_a_name(said):
    page = "<b><p>Pri</b>ya: Is the\noven on?<p><b>Gus</b><b>:</b> It was."
    page += "<p>P<i>riya: </i>And now?<br>Gus: Now it&#39;s outside."
    assert said(page, "episode.html") == FRAME


@pytest.mark.parametrize("form", ["**{}:** {}", "- {}: {}", "[00:12:05] {}: {}", "(Sighing) {} : {}"])
def test_what_may_surround_a_label(said, form):
    assert said("\n".join(form.format(*turn.split(": ")) for turn in FRAME)) == FRAME


def test_a_table_with_no_colons(said):
    rows = "".join("<tr><th>{}\n</th><td>{}</td></tr>".format(*turn.split(": ")) for turn in FRAME)
    assert said(f"<table>{rows}</table>", "episode.html") == FRAME


def test_all_the_speeches_in_one_paragraph(read):
    turns = read(f"<p>[Scene: Bakery] {' '.join(FRAME)} [Scene: Yard] {''.join(FRAME)}</p>", "episode.html")
    assert [f"{turn['speaker']}: {turn['text']}" for turn in turns] == FRAME * 2
    assert [turn["scene"] for turn in turns] == [1] * 4 + [2] * 4


def speakers(read, cues, heading="[Scene: Bakery]"):
    return [turn["speaker"] for turn in read(heading + "".join(f"\n\n{cue}: Hello there." for cue in cues))]


def test_spellings_of_one_name(read):
    cues = ["MARGARET", "Gus", "Margaret", "GUS (CONT'D)", "MARG", "Gus V.O.", "MRGT", "gus"]
    assert speakers(read, cues) == ["Margaret", "Gus"] * 4


def test_abbreviations_that_only_the_directions_spell_out(read):
    heading = "[Scene: Margaret's bakery. Margaret and Gus are there.]"
    assert speakers(read, ["MRGT", "GUS"] * 2, heading) == ["Margaret", "Gus"] * 2


@pytest.mark.parametrize(
    "cues",
    [
        ["Alex", "Alexandra", "Alex", "Alexandra"],
        ["Dan", "Gus", "Danielle", "Gus"],
        ["Eric", "Gus", "Erica", "Gus"],
        ["Guard 1", "Gus", "Guard 2", "Gus"],
        ["Mr. Lee", "Gus", "Mrs. Lee", "Gus"],
        ["Marg", "Gus", "Margaret", "Gus", "Margot", "Gus"],
    ],
)
def test_two_characters_are_not_merged(read, cues):
    assert speakers(read, cues) == cues


def test_a_short_name_that_the_directions_use_is_a_character(read):
    cues = ["Fran", "Gus", "Francis", "Gus"]
    assert speakers(read, cues, "[Scene: Fran is outside.]") == cues
