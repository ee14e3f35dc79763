"""Which column is read as what. The headers follow those of widely shared sheets; the lines are made up."""

import pytest

from dialogkit.storage.turns import Turns
from tests.formats.sample_tables import FAQ, HALVES, TALK, TEXTS, script, sheet, table


@pytest.mark.parametrize(
    ("header", "pattern"),
    [
        ("Season,Episode,Character,Line", "{half},1,{who},{text}"),
        (
            "Release Date,Season,Episode,Episode Title,Name,Sentence",
            "2011-04-17,Season {half},Episode 1,Hats,{who},{text}",
        ),
        ("id,season,episode,scene,line_text,speaker,deleted", "{n},1,1,{half},{text},{who},FALSE"),
        ("text,speaker,season,episode,scene,utterance", "{text},{who},{half},1,1,{n}"),
        (",Character,Dialogue,EpisodeNo,SEID,Season", "{n},{who},{text},{half}.0,S01E0{half},1.0"),
        ("author,episode_number,episode_title,quote,quote_order,season", "{who},1,Hats,{text},{n},{half}"),
        ("episode_name,dialogue,person_scene", "The Hat {half},{text},{who}"),
        ("act,scene,character,dialogue,line_number", "Act {half},Scene I,{who},{text},{n}"),
        (
            "Dataline,Play,PlayerLinenumber,ActSceneLine,Player,PlayerLine",
            "{n},Hats,{n},1.{half}.{n},{who},{text}",
        ),
        (
            "id,episode_id,raw_text,character_id,raw_character_text,raw_location_text,spoken_words,normalized_text",
            "{n},3,{who}: {text},{odd},{who},Yard {half},{text},{bare}",
        ),
        (
            "id,book,book_num,chapter,chapter_num,character,full_text,character_words,writer",
            "{n},Straw,1,Hat {half},{half},{who},[Sighs.] {text},{text},Ann Lee",
        ),
        (
            "Sr No.,Utterance,Speaker,Emotion,Dialogue_ID,Utterance_ID,Season,Episode,StartTime",
            "{n},{text},{who},{mood},{half},{n},8,2,00:16:1{n}",
        ),
        ("Line,Character,Words,Scene no", "{n},{who},{text},{half}"),
        ("Dialogue ID,Chapter ID,Character,Dialogue", "{n},{half},{who},{text}"),
        ("talk_no,message,agent", "{half},{text},{who}"),
        ("character,dialog,seasons", "{who},{text},season {half}"),
        ("Akt,Wer,Was", "{half},{who},{text}"),
        ("Staffel,Folge,Sprecher,Text", "{half},1,{who},{text}"),
        ("folder,dialogueID,date,from,to,text", "3,{half}.tsv,2008-04-23T14:5{n}:00.000Z,{who},,{text}"),
        ("emotion,spk,body,call_session_ref", "{mood},{who},{text},c{half}"),
        ("", "{half},{who},{text}"),
    ],
    ids=range(21),
)
def test_a_script_is_read_whatever_its_columns_are_called(imported, header, pattern):
    result = imported("show.csv", script(header, pattern))
    assert result.lines == TALK
    assert result.scenes == HALVES


def test_what_was_read_and_left_is_said(imported, workspace):
    result = imported(
        "show.csv",
        script("index,season no.,episode no.,episode name,name,line", "{n},2,{half},Hat {half},{who},{text}"),
    )
    assert "'season no.' as season, 'episode no.' as script, 'episode name' as title" in result.said
    assert "leaving 'index'." in result.said
    assert {script.name: script.title for script in Turns(workspace).scripts.values()} == {
        "S02E01": "Hat 1",
        "S02E02": "Hat 2",
    }


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", script("raw_character_text,spoken_words", "{who},{text}")),
        ("a.csv", script("Utterance,Speaker", "{text},['{who}']")),
        ("a.csv", script("line", "{who}: {text}")),
        ("a.txt", script("", "{who},{text}", separator="\t")),
        (
            "a.txt",
            '"character" "dialogue"\n'
            + "".join(f'"{n}" "{who}" "{text}"\n' for n, (who, text) in enumerate(TALK)),
        ),
        ("a.tsv", script("character,dialogue", "{n},{who},{text}", separator="\t")),
    ],
    ids=range(6),
)
def test_speakers_are_found(imported, name, content):
    assert imported(name, content).lines == TALK


@pytest.mark.parametrize(
    ("header", "pattern"),
    [
        ("Customer question,Our answer,Content", "{q},{a},Page {n} of the site"),
        ("Question_ID,Questions,Answers", "{n},{q},{a}"),
        ("faq_id,question_text,answer_text,answer_date", "{n},{q},{a},2026-01-0{n}"),
        ("flags,instruction,category,intent,response", "B,{q},SHOP,ask_{n},{a}"),
        ("Question #,Question,Answer,Season", "{n},{q},{a},Summer"),
        ("user,message,response", "ada,{q},{a}"),
        ("response,context,context/0", "{a},{q},Earlier on."),
        ("Question,Answer,Examples", "{q},{a},See the board."),
        ("Frage,Antwort", "{q},{a}"),
        ("问题,答案", "{q},{a}"),
        ("Told,Asked", "{a},{q}"),
        ("Title,Answer", "{q},{a}"),
        ("Customer,Agent", "{q},{a}"),
        ("Timestamp,What did they ask?,What should we say?", "2026-01-01 10:0{n},{q},{a}"),
        ("", "{q},{a}"),
        ("", "{n},{q},{a}"),
    ],
    ids=range(16),
)
@pytest.mark.parametrize("separator", ",\t")
def test_questions_and_answers_are_found(imported, header, pattern, separator):
    assert (
        imported(
            "faq.txt" if separator == "\t" else "faq.csv", sheet(header, pattern, separator=separator)
        ).given
        == FAQ
    )


@pytest.mark.parametrize(
    "first", [("hi", "hello"), ("Good question.", "No answer."), ("what time", "Noon, if it is dry.")]
)
def test_a_list_without_a_header_keeps_a_short_first_row(imported, first):
    rows = [first, *FAQ, ("thanks", "any time")]
    assert imported("talk.txt", table("", *rows, separator="\t")).given == rows


@pytest.mark.parametrize(
    ("content", "choices", "option"),
    [
        (
            sheet("Question,Short answer,Long answer", "{q},{a},Well. {a}"),
            "'Short answer' or 'Long answer'",
            "response=Short answer",
        ),
        (
            sheet("Question EN,Question DE,Answer", "{q},Wie bitte {n}?,{a}"),
            "'Question EN' or 'Question DE'",
            "query=Question EN",
        ),
        (script("Left,Right,text", "{who},Cam {mood},{text}"), "'Left' or 'Right'", "speaker=Left"),
        (script("feeling,text", "{mood},{text}"), "'feeling' may hold the speakers", "speaker="),
        (
            script("character,English,Welsh", "{who},{text},Dim ond llinell {n} yw hon."),
            "'English' or 'Welsh'",
            "text=English",
        ),
    ],
    ids=range(5),
)
def test_an_ambiguous_table_stops_with_its_choices(run, save, imported, content, choices, option):
    assert choices in run("import", save("which.csv", content), status=1).err
    result = imported("which.csv", content, "--columns", option)
    assert result.given == FAQ or result.column("text") == TEXTS


def test_line_numbers_and_headings_are_not_taken_for_missing_text(run, save):
    content = "speaker,line,part,heading\nAda,4,spoken,In the old mill.\nBo,5,spoken,Out in the yard.\n"
    assert "found no columns of turns or pairs" in run("import", save("a.csv", content), status=1).err


def test_usual_names_win_over_likelier_values(imported):
    assert (
        imported("a.csv", script("char,name,text", "{who},N{odd},{text}")).column("speaker")
        == ["N0", "N1"] * 4
    )


@pytest.mark.parametrize(
    "content",
    [
        "Question,Question 2,Question 3,Answer\nOpen?,Hours?,When?,Nine.\nDogs?,,,Yes.\n",
        "Q1,Q2,Q3,A\nOpen?,Hours?,When?,Nine.\n,Dogs?,Dogs?,Yes.\n",
        "Question,Question,Question,Answer\nOpen?,Hours?,When?,Nine.\nDogs?,,,Yes.\n",
        "Question,Answer,Count,Alt 1,Alt question 2\nOpen?,Nine.,3,Hours?,When?\nDogs?,Yes.,1\nCat?,,1,Pet?",
        'Question,Answer,Variations\nOpen?,Nine.,"Hours?\nWhen?"\nDogs?,Yes.,\n',
        "Training phrases,Response\nOpen? | Hours? | When?,Nine.\nDogs?,Yes.\n",
        'Questions,Answer\n"Open?\nHours?\nWhen?",Nine.\nDogs?,Yes.\n',
        "Customer question,Our answer,Question 2,Question 3\nOpen?,Nine.,Hours?,When?\nDogs?,Yes.,,\n",
        "Frage 1,Frage 2,Frage 3,Antwort\nOpen?,Hours?,When?,Nine.\nDogs?,,,Yes.\n",
    ],
    ids=range(9),
)
def test_every_phrasing_is_a_question_of_its_answer(imported, content):
    expected = [("Open?", "Nine."), ("Hours?", "Nine."), ("When?", "Nine."), ("Dogs?", "Yes.")]
    assert imported("faq.csv", content).given == expected


def test_a_second_question_with_its_own_answer_is_its_own_pair(imported):
    content = "Question 1,Answer 1,Question 2,Answer 2\nOpen?,Nine.,Dogs?,Yes.\nCats?,No.,,\n"
    assert imported("faq.csv", content).given == [("Open?", "Nine."), ("Dogs?", "Yes."), ("Cats?", "No.")]


@pytest.mark.parametrize("name", ["input", "context"])
def test_an_instruction_keeps_its_input(imported, name):
    content = f"instruction,{name},output\nAdd these.,2 and 3,Five.\nSay hi.,,Hi.\nSay bye.,<noinput>,Bye.\n"
    assert imported("a.csv", content).given == [
        ("Add these.\n2 and 3", "Five."),
        ("Say hi.", "Hi."),
        ("Say bye.", "Bye."),
    ]
