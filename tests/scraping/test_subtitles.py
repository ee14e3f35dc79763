from itertools import pairwise

import pytest


def srt(*cues):
    """A cue is its text, or the pause before it in seconds."""
    blocks, now = [], 0
    for cue in cues:
        if isinstance(cue, str):
            start, end = (f"00:{int(t) // 60:02}:{t % 60:06.3f}".replace(".", ",") for t in (now, now + 2))
            blocks.append(f"{len(blocks) + 1}\n{start} --> {end}\n{cue}\n")
        now += 2.5 if isinstance(cue, str) else cue
    return "\n".join(blocks)


FILM = srt(
    'Subtitles by <font color="red">somebody</font>\nwww.example.org',
    "[gulls crying]",
    "{\\an8}<i>Has the ferry gone?</i>",
    "It left at six, with the mail\nand Mr.",
    "Finch on board.",
    "- Without me?\n- (SIGHS) Without the ferry man.",
    "♪ Row, row ♪",
    30,
    "I only meant to...",
    "...borrow it.",
    "- Who is steering? - Nobody.",
    "Synced and corrected by somebody",
)


@pytest.mark.parametrize("name", ["film.srt", "film.txt"])
def test_a_film_that_names_nobody(read, name):
    turns = read(FILM, name)
    assert [(turn["scene"], turn["text"]) for turn in turns] == [
        (1, "Has the ferry gone?"),
        (1, "It left at six, with the mail and Mr. Finch on board."),
        (1, "Without me?"),
        (1, "Without the ferry man."),
        (2, "I only meant to borrow it."),
        (2, "Who is steering?"),
        (2, "Nobody."),
    ]
    assert [turn["speaker"] for turn in turns[:3]] == ["Unknown A", "Unknown B", "Unknown A"]


def test_unknown_speakers_still_give_pairs(read, run):
    read(FILM, "film.srt")
    run("build-pairs", "--min-similarity", 0)
    assert ("Who is steering?", "Nobody.") in [
        (p["query"], p["response"]) for p in run("export", "pairs").rows
    ]


def test_a_name_lasts_until_the_next_where_names_are_the_rule(said):
    cues = srt("Ada: Welcome back.", "It is raining.", "Bo: So it is.", "Bo: Again.", "Ada: Yes.")
    assert said(cues, "talk.srt") == [
        "Ada: Welcome back. It is raining.",
        "Bo: So it is. Again.",
        "Ada: Yes.",
    ]


def test_a_name_for_a_voice_off_screen_does_not_last(said):
    cues = srt("- Hello?\n- Hello.", "ADA: Up here.", "Where?", "- [Bo] Here.\n- [sighs] Oh.")
    assert said(cues, "film.srt")[2:5] == ["Ada: Up here.", "Unknown B: Where?", "Bo: Here."]


def test_webvtt(said):
    cues = """\
        WEBVTT - a talk

        STYLE
        ::cue { color: red }

        intro
        00:01.000 --> 00:02.000 align:start
        <v.loud Ada Lin>Salt &amp; pepper?</v>

        NOTE nobody says this

        4f2a/12-0
        00:02.000 --> 00:03.000
        <v Bo>Just <00:02.500><b>salt</b>.
        <v Ada Lin>Good.
        """
    assert said(cues, "talk.vtt") == ["Ada Lin: Salt & pepper?", "Bo: Just salt.", "Ada Lin: Good."]


def test_rolling_captions_are_read_once(said):
    shown = [
        " \nwe went<c> down</c>",
        "we went down\n ",
        "we went down\nto the<c> shore</c>",
        "to the shore\n ",
    ]
    cues = "".join(f"\n00:0{n}.000 --> 00:0{n + 1}.000\n{text}\n" for n, text in enumerate(shown))
    assert said(f"WEBVTT\n{cues}", "auto.vtt") == ["Unknown A: we went down to the shore"]


def test_substation(said):
    events = [
        "Dialogue: 0,0:00:05.00,0:00:06.00,Default,Bo,0,0,0,,{\\i1}No,{\\i0}\\Nnever.",
        "Dialogue: 0,0:00:01.00,0:00:02.00,Default,Ada,0,0,0,,Have you rowed before?",
        "Dialogue: 1,0:00:01.00,0:00:02.00,Default,Ada,0,0,0,,Have you rowed before?",
        "Comment: 0,0:00:02.00,0:00:03.00,Default,Ada,0,0,0,,Check this line.",
        "Dialogue: 0,0:00:03.00,0:00:04.00,Signs,,0,0,0,,{\\pos(1,2)}Boats for hire",
        "Dialogue: 0,0:00:03.00,0:00:04.00,Default,,0,0,0,,{\\p1}m 0 0 l 9 9",
    ]
    text = "\n".join(["[Script Info]", "ScriptType: v4.00+", "[Events]", *events])
    assert said(text, "film.ass") == ["Ada: Have you rowed before?", "Bo: No, never."]


def test_where_every_cue_is_named_a_name_used_once_counts(said):
    turns = ["Noor Haddad: Shall we sail?", "Wen Li: Not today.", "Noor Haddad: A pity."]
    cues = (f"00:0{n}.000 --> 00:0{n}.900\n{turn}\n\n" for n, turn in enumerate(turns))
    assert said("WEBVTT\n\n" + "".join(cues), "meeting.vtt") == turns


def test_rolling_captions_that_were_converted_to_subrip(read):
    lines = ["How long does the dough", "need to rest?", ">> About an hour. Longer in", "winter."]
    shown = [cue for above, line in pairwise(lines) for cue in (above, f"{above}\n{line}")]
    assert [turn["text"] for turn in read(srt(lines[0], *shown), "a.srt")] == [
        "How long does the dough need to rest?",
        "About an hour. Longer in winter.",
    ]


def test_a_sound_in_capitals_is_no_speech_but_a_shout_is(read):
    cues = ("Who is there?", "DOOR SLAMS", "GET OUT!", "Was that the wind?", "LAUGHTER", "No.", "Oh.")
    assert [turn["text"] for turn in read(srt(*cues), "a.srt")] == [cue for cue in cues if cue[-1] in ".?!"]


@pytest.mark.parametrize("shout", ["STOP IT", "LEAVE ME ALONE", "DON'T TOUCH THAT", "YES"])
def test_a_shout_needs_no_stop(read, shout):
    cues = ("Who is there?", "THEY LAUGH", "Was that the wind?", 12, shout, 12, "No.", "Oh.")
    assert [turn["text"] for turn in read(srt(*cues), "a.srt")][1:3] == ["Was that the wind?", shout]


def test_a_style_called_subtitle_is_no_title(said):
    events = [("Title", "Part One"), ("Subtitle", "Who rang?"), ("Subtitle-2", "I did.")]
    script = "[Script Info]\nScriptType: v4.00+\n\n[Events]\n" + "".join(
        f"Dialogue: 0,0:00:0{2 * n}.00,0:00:0{2 * n + 1}.00,{style},,0,0,0,,{text}\n"
        for n, (style, text) in enumerate(events)
    )
    assert said(script, "a.ass") == ["Unknown A: Who rang?", "Unknown B: I did."]


def test_a_line_with_two_timed_words_is_no_new_cue(said):
    captions = (
        "WEBVTT\n\n00:00:00.000 --> 00:00:02.000\nwho<00:00:00.200><c> rang</c><00:00:00.400><c> it</c>\n"
    )
    assert said(captions, "a.vtt") == ["Unknown A: who rang it"]


def test_a_name_used_once_in_a_short_file(said):
    cues = ("Ada: Is it far?", "It looks far.", "Bo: A mile.", "Remember: stay left.", "Ada: Good.")
    assert said(srt(*cues), "a.srt") == [
        "Ada: Is it far? It looks far.",
        "Bo: A mile. Remember: stay left.",
        "Ada: Good.",
    ]


def test_rolling_captions_keep_what_is_said_twice(read):
    lines = ["pull on the oar", "and again", "and again", "then rest"]
    shown = [cue for above, line in pairwise(lines) for cue in (above, f"{above}\n{line}")]
    assert " ".join(turn["text"] for turn in read(srt(*shown), "a.srt")) == " ".join(lines)


def test_between_chevrons_one_person_speaks(said):
    cues = srt("Welcome.", "It is warm.", ">> Thank you.", "I brought oars.", ">> Good.")
    assert said(cues, "a.srt") == [
        "Unknown A: Welcome. It is warm.",
        "Unknown B: Thank you. I brought oars.",
        "Unknown A: Good.",
    ]


@pytest.mark.parametrize("form", ["[Speaker {}] ", "(Speaker {}) ", "（Speaker {}）"])
def test_a_name_in_brackets_before_every_cue(said, form):
    cues = (form.format(n) + text for n, text in [(1, "Ready?"), (2, "No."), (2, "Wait."), (1, "Why?")])
    assert said(srt(*cues), "a.srt") == ["Speaker 1: Ready?", "Speaker 2: No. Wait.", "Speaker 1: Why?"]


def test_amid_the_talk_a_sentence_is_no_credit(read):
    spoken = ["Order at www.example.org today.", "I got the subtitles from my sister."]
    credits = ["Captioning sponsored by somebody.", "Visit www.example.org"]
    turns = read(srt(*["Yes."] * 5, *spoken, *credits, *["Yes."] * 5), "a.srt")
    assert [turn["text"] for turn in turns[5:-5]] == spoken


def test_chinese_sounds_and_dashes(read):
    turns = read(srt("（门开了）", "-你好吗 -很好"), "a.srt")
    assert [turn["text"] for turn in turns] == ["你好吗", "很好"]


def test_subviewer(said):
    cues = "0:00:01.000,0:00:02.000\n>> ADA: Who rang?\n\n0:00:03.000,0:00:04.000\n>> BO: I did,\ntwice.\n"
    assert said(cues, "a.sbv") == ["Ada: Who rang?", "Bo: I did, twice."]
