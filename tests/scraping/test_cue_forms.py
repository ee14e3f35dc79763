"""The many ways in which a name is set before a speech."""

import pytest

TURNS = [
    ("Ada", "Where are the oars?"),
    ("Charlie", "By the pier, I think."),
    ("Ada", "Then we must run."),
    ("Cy", "Wait for me!"),
    ("Charlie", "After you."),
    ("Ada", "Thank you."),
]


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("a.txt", ">> {NAME}: {text}\n"),
        ("a.txt", "[{name}] {text}\n"),
        ("a.txt", "{name} - {text}\n\n"),
        ("a.txt", "{NAME} — {text}\n"),
        ("a.txt", "{NAME}. — {text}\n\n"),
        ("a.txt", "{name}> {text}\n"),
        ("a.txt", "{name}「{text}」\n"),
        ("a.txt", "{name}（小声）：（笑）{text}\n"),
        ("a.txt", "{NAME}\t{text}\n"),
        ("a.txt", "{NAME}\n{text}\n"),
        ("a.txt", "{name}\n{text}\n"),
        ("a.txt", "0:0:{number}.120 --> 0:0:{number}.900\n{name}\n{text}\n"),
        ("a.txt", "[10:0{number}] <{name}> {text}\n"),
        ("a.md", "**{name}** {text}\n\n"),
        ("a.html", "<dt>{name}</dt><dd>{text}</dd>"),
    ],
)
def test_every_name_is_found_even_one_used_once(said, name, form):
    script = "".join(
        form.format(name=who, NAME=who.upper(), text=text, number=number)
        for number, (who, text) in enumerate(TURNS)
    )
    assert said(script, name) == [f"{who}: {text}" for who, text in TURNS]


@pytest.mark.parametrize(
    "text",
    [
        "[INFO] Started the worker.\n[WARN] The disk is full.\n" * 5,
        "Oar - What you row with.\nPier - Where you tie up.\nShed - A hut.\nBell - It rings.\n",
    ],
)
def test_a_log_or_a_glossary_is_no_transcript(run, tmp_path, text):
    (tmp_path / "a.txt").write_text(text)
    assert "no script was found" in run("scrape", tmp_path / "a.txt", status=1).err


def test_questions_and_answers_in_a_hearing(said):
    hearing = "BY MR. REED:\nQ. Who rang?\nA. I did.\nMS. LIN: Objection.\nQ. When?\nA. At six.\n"
    assert said(hearing) == ["Q: Who rang?", "A: I did.", "Ms. Lin: Objection.", "Q: When?", "A: At six."]


def test_names_that_differ_in_their_vowel_signs_stay_apart(read):
    names = ["राम", "रीमा", "रमा"] * 2
    assert [turn["speaker"] for turn in read("".join(f"{name}: चलो।\n" for name in names))] == names


@pytest.mark.parametrize(
    ("entering", "cues", "people"),
    [
        ("Cordelia and Basil", "Cor Bas Cord Basi Corde Bas Cor", {"Cordelia", "Basil"}),
        ("Cordelia, Corin and Basil", "Cor Bas Cord Bas Cori Cor", {"Cor", "Cordelia", "Corin", "Basil"}),
        ("Erica and Basil", "Eric Basil Erica Basil Erica Basil Eric", {"Eric", "Erica", "Basil"}),
    ],
)
def test_cues_that_are_cut_at_any_length(read, entering, cues, people):
    speeches = "".join(f"{cue}. I see Eric on the shore.\n\n" for cue in cues.split())
    assert {turn["speaker"] for turn in read(f"ACT I\n\nEnter {entering}.\n\n{speeches}")} == people


def test_an_irc_log(read):
    log = """\
        --- Log opened Mon Mar 04 10:00:00 2024
        10:00 -!- bo [bo@example.org] has joined #boats
        10:00 < ada> who has the oars (both)?
        10:01  * bo waves
        10:01 <@bo> ada: in\xa0the shed,
        under the sail
        12:30 < ada> found them
        """
    assert [(turn["scene"], turn["speaker"], turn["text"]) for turn in read(log)] == [
        (1, "ada", "who has the oars (both)?"),
        (1, "bo", "ada: in the shed,\nunder the sail"),
        (2, "ada", "found them"),
    ]
