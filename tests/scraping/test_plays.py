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
