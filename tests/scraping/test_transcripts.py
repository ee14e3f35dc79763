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


@pytest.mark.parametrize(
    "form",
    [
        "00:0{n}:10 {name}: {text}",
        "[0{n}:10.500 --> 0{n}:12.000] {name}: {text}",
        "{name}  {n}:10\n{text}\n",
        "{name} ({n}:10)\n\n{text}\n",
        "{name}: (0{n}:10)\n{text}\n",
        "{name} [00:0{n}:10]: {text}",
        "{name} 00:0{n}:10 {text}",
        "[{name}] 14:0{n}:10\n{text}\n",
        "00:0{n}:10 {name}\n{text}\n",
        "{name}\n0{n}:10\n{text}\n",
        "0:{n}:1.20 --> 0:{n}:3.40\n{name}\n{text}",
        "{n}. {name}:\t{text}\n\n{n}a. SOUND: A DOOR.\n",
        "{name}: {text}\nMUSIC: UP AND UNDER",
        "{name} <to the cat>: <sighs> {text}\n\n<The cat leaves: nobody minds>\n",
        "{name}：{text}",
        "{name}: {text}\nCredits sequence.",
    ],
)
def test_times_numbers_and_studio_cues(said, form):
    turns = (turn.split(": ") for turn in FRAME * 2)
    text = "\n".join(form.format(n=n, name=name, text=text) for n, (name, text) in enumerate(turns, 1))
    assert said(text) == FRAME * 2


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("a.md", "**{}:** \\[01:10\\] {}\n"),
        ("a.md", "- **{}**: {}"),
        ("a.md", "**{}** {}\n"),
        ("a.md", "### {}\n\n{}\n"),
        ("a.txt", "**{}**: *{}*\n"),
        (
            "a.txt",
            ":'''[[Cast#One|{}]]:''' ''[softly]'' {}<ref>Heard twice.</ref>\n:''The lamp goes out.''",
        ),
        ("a.wiki", "{{{{Line|{}|{}}}}}"),
        ("a.wiki", ";{}\n:{}"),
        ("a.wiki", "{{|\n|-\n!{}\n|{}\n|}}"),
        ("a.html", "<dl><dd><b><a href=x>{}</a></b>: {}</dd><dd><i>The lamp goes out.</i></dd></dl>"),
        ("a.html", "<dl><dt>{}</dt><dd>{}</dd></dl>"),
        ("a.html", "<table><tr><td>00:10</td><td><b>{}</b></td><td>{}</td></tr></table>"),
    ],
)
def test_markup(said, name, form):
    assert said("\n".join(form.format(*turn.split(": ")) for turn in FRAME * 3), name) == FRAME * 3


def test_an_interview_keeps_its_later_paragraphs(read):
    turns = read(
        """\
        ---
        title: "Ovens: a history"
        guest: Gus
        ---

        Priya (00:00:01):
        How did you start?

        Gus (00:00:05):
        With a brick.

        (00:00:20):
        Setting it up took me a week.

        For example: the door came last.

        Bricks hold heat well.

        Priya (00:01:00):
        And then?

        Gus (00:01:10):
        A second brick.

        Copyright the producers
        """,
        "talk.md",
    )
    assert [turn["text"] for turn in turns[1::2]] == [
        "With a brick. Setting it up took me a week. For example: the door came last. Bricks hold heat well.",
        "A second brick.",
    ]


LATER = ["The starter doubles overnight.", "Rye is quicker.", "She keeps hers in a jar."]


@pytest.mark.parametrize(
    ("host", "guest", "answer"),
    [("Host", "Guest", "Slowly."), ("Priya", "Gus", "Flour and water sit in a warm place for days. " * 4)],
)
def test_an_interview_keeps_paragraphs_that_sound_like_action(said, host, guest, answer):
    exchange = [f"{host}: How is it made?", f"{guest}: {answer.strip()}"]
    talk = "\n\n".join([*exchange, LATER[0], "[laughs]", *LATER[1:], ""])
    text = f"{talk}{guest} leaves the room.\n\nCommercial break\n\n{talk}This transcript may have errors."
    assert said(text) == [exchange[0], " ".join([exchange[1], *LATER])] * 2


def test_paragraphs_that_may_be_speech_or_action_are_doubted(run, tmp_path):
    talk = "\n\n".join([EPISODE, *LATER, EPISODE])
    (tmp_path / "talk.txt").write_text(talk)
    (tmp_path / "staged.txt").write_text(f"[Scene: Bakery]\n\n{talk}")
    doubtful = run("scrape", tmp_path / "talk.txt", tmp_path / "staged.txt", "--json").json["doubtful"]
    assert list(doubtful) == ["talk"]
    assert "may be speech" in doubtful["talk"]


@pytest.mark.parametrize("form", ["{}: {}", "{}\n{}"])
@pytest.mark.parametrize(
    "cue", ["MUSIC: STING", "FX: STREET - NIGHT", "7. GRAMS: THEME", "[SFX: BELLS FADE OUT]", "FX: DOOR"]
)
def test_a_sound_cue_is_a_direction_and_starts_no_scene(read, run, form, cue):
    talk = "\n\n".join(form.format(name.upper(), text) for name, text in (t.split(": ") for t in FRAME * 2))
    turns = read(f"{talk}\n\n{cue}\n\n{talk}")
    assert [f"{turn['speaker']}: {turn['text']}" for turn in turns] == FRAME * 4
    assert {(turn["scene"], turn["heading"] or "") for turn in turns} == {(1, "")}
    lines = run("stats", "script", "--json").json["lines"]
    assert [line["kind"] for line in lines if line["text"] == cue] == ["direction"]


def test_action_between_speeches_is_not_a_later_paragraph(said):
    action = "Gus opens the door.\n\nRain everywhere.\n\nThe cat leaves."
    assert said(f"[Scene: Bakery]\n\n{EPISODE}\n\n{action}\n\n{EPISODE}") == FRAME * 2


def test_a_cue_in_another_case_or_with_no_colon(said):
    loud = "\n\n".join(turn.replace("Priya", "PRIYA").replace("Gus", "GUS") for turn in FRAME * 3)
    assert said(f"{loud}\n\nGhost: Boo.\n\nGUS Who said that?\n\n{loud}")[12:14] == [
        "Ghost: Boo.",
        "Gus: Who said that?",
    ]


def test_action_on_the_next_line_where_each_speech_has_one_line(said):
    assert said("Scene: Bakery.\n" + "".join(f"{turn}\nKnock on door.\n" for turn in FRAME)) == FRAME


def test_a_section_title_opens_a_scene(read):
    talk = EPISODE.replace("Priya:", "**Priya:**").replace("Gus:", "**Gus:**")
    turns = read(f"{talk}\n\n## How do you bake?\n\n{talk}", "talk.md")
    assert (turns[3]["text"], turns[4]["heading"]) == ("Now it's outside.", "How do you bake?")


@pytest.mark.parametrize(
    "form", ["{name}: {text}\n\n", "{n}   {name:<10} {text}\n\n"], ids=["colons", "columns"]
)
def test_a_radio_script_is_one_scene_under_its_title(read, form):
    talk = [("ADA", "Is it lit?"), ("BRAM", "It is."), ("FX", "WIND"), ("ADA", "Ring it."), ("BRAM", "I am.")]
    lines = [form.format(n=n, name=name, text=text) for n, (name, text) in enumerate(talk * 2, 1)]
    turns = read("THE LANTERN KEEPER\n\n" + "".join([*lines[:5], "SFX - FOGHORN\n\n", *lines[5:]]))
    assert [(turn["speaker"].upper(), turn["text"], turn["scene"], turn["heading"]) for turn in turns] == [
        (name, text, 1, "") for name, text in talk * 2 if name != "FX"
    ]


def test_a_wiki_page_with_a_song_and_a_cell_of_two_lines(read):
    edit = '<span class="mw-editsection"><span>[</span><a>edit</a><span>]</span></span>'
    rows = [("Ada", "Rye?"), ("Bram", "A grain.<br>It likes the cold."), ("Ada", "Oats?"), ("Bram", "No.")]
    table = "".join(f"<tr><th>{name}</th><td>{text}</td></tr>" for name, text in rows)
    song = "<dl><dd>[Ada]</dd><dd>Round and round it goes</dd></dl>"
    turns = read(f"<h2>Act One{edit}</h2><table>{table}</table>{song}", "a.html")
    assert (turns[1]["text"], turns[1]["heading"]) == ("A grain. It likes the cold.", "Act One")
    assert (turns[-1]["speaker"], turns[-1]["text"]) == ("Ada", "Round and round it goes")


def test_the_end_of_a_note_is_no_title(read):
    top = "<p>NOTE: First shown together<br>with the next episode<br>Written by Ann Lee</p>"
    talk = "<p>Ada: Is it lit?</p><p>Bram: It is.</p>" * 3
    assert read(f"<title>The Fog</title>{top}{talk}", "a.html")[0]["title"] == "The Fog"


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_a_radio_script_with_each_label_on_a_line_of_its_own(read, gap):
    lines = [
        "ADA:",
        "Who is it?",
        "SOUND:",
        "DOOR OPENS",
        "BO:",
        "Me.",
        "SOUND:",
        "DOOR SHUTS",
        "ADA:",
        "Sit.",
    ]
    turns = read(gap.join([*lines, "CY:", "And me?", "BO:", "No.", ""]))
    assert [(turn["speaker"], turn["scene"]) for turn in turns] == [
        (n, 1) for n in ("Ada", "Bo", "Ada", "Cy", "Bo")
    ]
    assert [turn["text"] for turn in turns] == ["Who is it?", "Me.", "Sit.", "And me?", "No."]


def test_a_pictures_caption_is_no_part_of_the_speech_above(said):
    turns = ["Ada: Where are the oars?", "Bo: By the pier.", "Ada: Then run!", "Bo: After you."]
    picture = "<figure><img src=a.png><figcaption><p>Are you ready to row?</p></figcaption></figure>"
    assert said(picture.join(f"<p>{turn}</p>" for turn in turns), "a.html") == turns
