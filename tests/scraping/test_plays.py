"""One model-written scene in the layouts in which plays are printed."""

import pytest

SPEECHES = [
    ("Mrs. Vane", "Who rang the bell?"),
    ("Osric", "I did, madam."),
    ("Mrs. Vane", "And why?"),
    ("First Boatman", "He was asked to."),
    ("Osric", "Yes."),
    ("Mrs. Vane", "Then ring it back again."),
    ("Osric", "At once."),
]
WANTED = [f"{name}: {text}" for name, text in SPEECHES]
BOOK = """\
Title: The Bell
Release date: May 1, 1999
Credits: A Volunteer.

*** START OF THE EBOOK THE BELL ***

DRAMATIS PERSONAE

OSRIC. A footman.

MRS. VANE. A widow.

ACT I

SCENE I. A landing.

Enter Osric.

{}

CURTAIN

*** END OF THE EBOOK THE BELL ***

Section 1. You may give it away, if you like.
"""


@pytest.mark.parametrize(
    "form",
    [
        "{NAME}.\n{text}\n",
        "{name}.\n{text}\n",
        "{NAME}.\n\n{text}\n",
        "{NAME}\n\n{text}\n",
        "{NAME}. {text}\n",
        "{NAME}: {text}\n",
        "{name}.  {text}\n",
        "_{name}._ {text}\n",
        "_{name}_ (rising). {text}\n",
        "{NAME} [rising] {text}\n",
        "{NAME}. [_Rising._] {text} [_Exit._\n",
        "  {name}. {text}",
        "  {NAME}. {text}             Exit",
        "                    {NAME}.\n\n{text}\n",
        "{NAME}\t\t{text}\n",
    ],
)
def test_a_book(read, form):
    scene = "\n".join(form.format(NAME=name.upper(), name=name, text=text) for name, text in SPEECHES)
    turns = read(BOOK.format(scene))
    assert [f"{turn['speaker']}: {turn['text']}" for turn in turns] == WANTED
    assert {turn["heading"] for turn in turns} == {"ACT I, SCENE I. A landing."}


@pytest.mark.parametrize(
    "form",
    [
        '<p class="drama">{NAME}.<br/>\n<i>[rising]</i>. {text}\n</p>',
        '<p><span>{name}</span>.&nbsp; <span class="pagenum"><a id="p">p. 7</a></span>{text}</p>',
        '<p class="speaker">{NAME}</p><p>{text}</p><p><i>A bell rings, and my word it is loud.</i></p>',
        '<p><span class="smcap">{small}</span>.&nbsp; {text}</p>',
        "<p><b>{name}.</b> {text}</p>",
        "<table><tr><td><span>{name}</span></td><td><p>{text}</p></td></tr></table>",
    ],
)
def test_a_page(said, form):
    scene = "\n".join(form.format(NAME=n.upper(), name=n, small=n.lower(), text=t) for n, t in SPEECHES)
    assert said(f"<h2>ACT I</h2>{scene}", "bell.html") == WANTED


def test_a_speech_goes_on_past_a_direction_and_a_stray_cue_counts(read):
    turns = read(
        """\
        ACT II

        OSRIC.
        The rope is wet, and so the bell is dumb;
        Setting it swinging is a day of work.

        Enter a Ghost.

        But see, who comes so dripping up the stair?

        Ghost.
        Attend to _me_.

        VANE.
        Not now.

        OSRIC.
        Farewell.

        VANE.
        Well, go.
        """
    )
    assert [turn["speaker"] for turn in turns] == ["Osric", "Ghost", "Vane", "Osric", "Vane"]
    assert turns[0]["text"].endswith("a day of work. But see, who comes so dripping up the stair?")
    assert (turns[0]["directions"], turns[1]["text"]) == ("Enter a Ghost.", "Attend to me.")


@pytest.mark.parametrize(
    ("cue", "odd", "speaker"),
    [
        ("_{}._ ", "_La. An._ ", "La. An"),
        ("{}  ", "FIRST SERVANT\n", "First Servant"),
        ("{}. ", "WAT: ", "Wat"),
    ],
)
def test_a_first_cue_of_another_form(said, cue, odd, speaker):
    case = str.title if "_" in cue else str.upper
    talk = [("Hob", "A friend."), ("Wat", "Come in."), ("Hob", "I will."), ("Wat", "Wipe your feet.")] * 2
    play = f"ACT I\n\n{odd}Who is there?\n\n" + "".join(f"{cue.format(case(n))}{t}\n\n" for n, t in talk)
    assert said(play) == [f"{speaker}: Who is there?", *(f"{name}: {text}" for name, text in talk)]


def test_a_page_that_marks_its_directions_by_class(read):
    talk = "<p>WAT.<br>Who is there?</p><p>HOB.<br>A friend.</p>"
    turns = read(
        "<title>An eBook of The Mill, by Ann Lee</title><div>Title: The Mill</div>"
        f"<div>*** START OF THE EBOOK ***</div><h2>ACT I</h2>{talk}"
        f'<p class="scenedesc">The wheel turns.</p><p>That wheel was never good.</p>{talk}',
        "mill.html",
    )
    assert (turns[1]["text"], turns[1]["title"]) == ("A friend. That wheel was never good.", "The Mill")


def test_an_edition_with_no_stops_after_cues_and_no_brackets(said):
    play = """\
        SCENE I. A landing.
        Enter OSRIC and VANE
        OSRIC
        Who rang the bell?
        Enter Boatman
        Was it you, sir?
        Boatman
        It was.
        Exit Boatman
        VANE
        Then ring it back.
        Strikes OSRIC

        OSRIC
        I will.
        Dies

        VANE
        So.
        """
    assert said(play) == [
        "Osric: Who rang the bell? Was it you, sir?",
        "Boatman: It was.",
        "Vane: Then ring it back.",
        "Osric: I will.",
        "Vane: So.",
    ]


def test_an_old_edition_with_spoken_parentheses_and_a_place_under_the_scene(said):
    play = "Scene I.\nDover. A landing.\n\n  Vane. The bell (as you know) is cracked:\nEnter a Boatman.\n\n"
    play += "Who rang it?\n  Osric. Not I (I swear it).\n  Vane. Go (good boy).\n  Osric. I go.\n"
    assert said(play) == [
        "Vane: The bell (as you know) is cracked: Who rang it?",
        "Osric: Not I (I swear it).",
        "Vane: Go (good boy).",
        "Osric: I go.",
    ]


def test_names_under_one_brace_speak_together(said):
    play = "_Vane._ Who rang?\n\n_Osric._ Not I.\n\n_Vane._}\n       } Then who?\n_Osric._}\n\n"
    assert said(play + "_Vane._ Go.\n\n_Osric._ I go.\n")[1:3] == [
        "Osric: Not I.",
        "Vane and Osric: Then who?",
    ]


def test_a_page_with_notes_and_a_paragraph_for_each_line(said):
    paragraphs = [
        '<i>Vane.</i> Who rang the bell?<a class="tag" href="#note1">1</a>',
        "<i>Osric.</i> I did, and then",
        "The heavy clapper swings across the bay",
        "And back.",
        "<i>Vane.</i>",
        "Why?",
        "<i>Osric.</i> For sport.",
    ]
    assert said("".join(f"<p>{text}</p>" for text in paragraphs), "a.html") == [
        "Vane: Who rang the bell?",
        "Osric: I did, and then The heavy clapper swings across the bay And back.",
        "Vane: Why?",
        "Osric: For sport.",
    ]


def test_a_speech_that_breaks_off_for_a_rhyme_goes_on_among_much_action(said):
    play = "VANE. Sit.\n\nOSRIC. No.\n\nOSRIC walks to the window.\n\n" * 20
    play += "VANE. As the song says:\n\nPoor bell! Nobody rings it.\n\nOSRIC. True.\n"
    assert said(play)[-2] == "Vane: As the song says: Poor bell! Nobody rings it."
