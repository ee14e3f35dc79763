"""What meeting and transcription programs save, as text and as subtitles."""

import pytest

TALK = [
    ("Ada Reed", "Can everyone hear me?"),
    ("Kite, Bram", "Yes, see www.example.org for the plan."),
    ("Ada Reed", "First item: the roof."),
    ("Kite, Bram", "It leaks."),
    ("Ada Reed", "Who has a ladder?"),
]
SAID = [f"{name}: {text}" for name, text in TALK]
CUE = "00:00:{n}0.000 --> 00:00:{n}8.000\n"


def record(form, turns=TALK):
    return "".join(form.format(n=n, name=name, text=text) for n, (name, text) in enumerate(turns))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.vtt", "WEBVTT\n\n" + record("id/{n}-0\n" + CUE + "<v {name} (Guest)>{text}</v>\n\n")),
        ("a.vtt", "WEBVTT\n\n" + record("{n}\n" + CUE + "{name} (they/them): {text}\n\n")),
        ("a.txt", record("[00:{n}0.000 --> 00:{n}8.000] [{name}]: {text}\n")),
        ("a.txt", record("[{name}]: {text}\n")),
        ("a.txt", record("{name}\n(00:00:{n}0) {text}\n\n")),
        ("a.txt", record("{name}: {text}\n").replace("roof.\n", "roof.\n00:05:00\n")),
    ],
    ids=range(6),
)
def test_who_said_what(read, name, content):
    turns = read(content, name)
    assert [f"{turn['speaker']}: {turn['text']}" for turn in turns] == SAID
    assert {turn["part"] for turn in turns} == {"spoken"}  # "Kite, Bram" is one person


@pytest.mark.parametrize(
    ("name", "top", "form"),
    [("a.vtt", "WEBVTT\n\n", CUE + "{name}: {text}\n\n"), ("a.txt", "", "[{name}] 10:02:{n}0\n{text}\n\n")],
)
def test_a_guest_with_any_name(said, name, top, form):
    assert said(top + record(form, [*TALK, ("cy's phone", "Me.")]), name) == [*SAID, "Cy's Phone: Me."]


def test_two_who_speak_at_once_are_still_a_chorus(read):
    turns = read("Ada: One.\nBram: Two.\nAda, Bram: Three!\nAda: Four.\nBram: Five.\n")
    assert [turn["part"] for turn in turns] == ["spoken", "spoken", "chorus", "spoken", "spoken"]


def test_a_timed_paragraph_is_spoken_even_under_a_topic(read):
    turns = read(
        "[00:00:00] **Ada:** Welcome.\n\n[00:00:04] **Bram:** Thanks.\n\n[00:00:09] The oven is on.\n\n"
        "## The first loaf\n\n[00:00:21] The first loaf was a brick.\n\n"
        "[00:01:12] **Ada:** And the third?\n\n[00:01:15] **Bram:** Sold.\n",
        "a.md",
    )
    assert [(turn["speaker"], turn["text"], turn["heading"]) for turn in turns[1:3]] == [
        ("Bram", "Thanks. The oven is on.", ""),
        ("Bram", "The first loaf was a brick.", "The first loaf"),
    ]


def test_a_broadcast_with_a_host_keeps_later_paragraphs(said):
    talk = "ADA REED, HOST: Bread is dear.\n\n(SOUNDBITE OF A WHEEL)\n\nKITE: Very.\n\nREED: And now?\n\n"
    talk += "KITE: The council votes today.\n\nThe outcome is far from sure.\n\nREED: Thank you.\n"
    assert said(talk)[3] == "Kite: The council votes today. The outcome is far from sure."


def test_a_broadcast_names_people_in_full_only_once(said):
    talk = "ADA REED, HOST: Bread?\n\nBRAM KITE, BYLINE: Dear.\n\nREED: Why?\n\nKITE: Rain.\n\n"
    talk += "CY MOSS: Yes.\n\nDI MOSS: No.\n\nMOSS: Maybe.\n\nREED: Thanks.\n"
    speakers = [turn.partition(":")[0] for turn in said(talk)]
    assert speakers == ["Ada Reed", "Bram Kite"] * 2 + ["Cy Moss", "Di Moss", "Moss", "Ada Reed"]


def test_a_record_with_a_guest_in_lower_case_and_a_closing_line(said):
    talk = record("{name}: {text}\n", [*TALK, ("cy moss", "bye all")]) + "Meeting ended after 00:31:07 👋\n"
    assert said(talk) == [*SAID, "Cy Moss: bye all"]


def test_a_paragraph_under_a_time_with_a_colon_is_spoken(said):
    talk = record("{name} (00:00:{n}0):\n{text}\n\n").replace(
        "leaks.\n", "leaks.\n\n(00:00:35):\nThe rain gets in.\n"
    )
    assert said(talk)[3] == "Kite, Bram: It leaks. The rain gets in."


@pytest.mark.parametrize(
    "form",
    [
        "09:00:{n}0\t From  {name} : {text}\n",
        "09:00:{n}0 From {name}  to  Everyone : {text}\n",
        '2026-03-01 09:00:{n}0 From {name} To Everyone:\n\tReplying to "Can ev..."\n\t{text}\n\n'
        '2026-03-01 09:00:{n}5 From Cy To Everyone:\n\tReacted to "Can ev..." with 👍\n',
    ],
)
def test_the_chat_beside_a_meeting(said, form):
    assert said(record(form)) == SAID


def test_a_recording_whose_first_cue_has_no_name_and_which_gives_an_address(said):
    texts = [
        "Hello.",
        "Ada: Find us",
        "at www.example.org today.",
        "Do.",
        "Bo: Yes.",
        "Fine.",
        "Ada: Bye.",
        "Bo: So.",
    ]
    cues = (f"{n + 1}\n00:00:0{n},000 --> 00:00:0{n + 1},000\n{text}\n\n" for n, text in enumerate(texts))
    assert said("".join(cues), "a.srt")[1:3] == [
        "Ada: Find us at www.example.org today. Do.",
        "Bo: Yes. Fine.",
    ]


@pytest.mark.parametrize(
    ("cues", "people"),
    [
        ("ADA REED,BO,ADA,BO,ADA", {"Ada Reed", "Bo"}),
        ("ADA REED,BO,ADA LIN,BO,ADA", {"Ada Reed", "Ada Lin", "Ada", "Bo"}),
        ("ADA REED,ADA,ADA REED,BO,ADA", {"Ada Reed", "Ada", "Bo"}),
        ("ADA JR,BO,ADA,BO,ADA", {"Ada Jr", "Ada", "Bo"}),
        ("NURSE REED,BO,NURSE,BO,NURSE", {"Nurse Reed", "Nurse", "Bo"}),
    ],
)
def test_a_first_name_is_the_one_person_who_has_it(read, cues, people):
    turns = read("".join(f"{cue}: I can see the shore.\n\n" for cue in cues.split(",")))
    assert {turn["speaker"] for turn in turns} == people
