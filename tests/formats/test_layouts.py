"""How the rows of scripts, chats and well-known data sets become turns, once their columns are known."""

import pytest

from dialogkit.storage.turns import Turns
from tests.formats.sample_tables import FAQ, HALVES, TALK, TEXTS, script, table


@pytest.mark.parametrize(
    ("asker", "helper", "kept"),
    [("Ada", "Bram", ""), ("Client", "Support", " (a tag)"), ("Visitor 12", "Priya", " (a tag)")],
)
def test_markup_is_no_direction_and_a_help_desk_keeps_what_was_typed(imported, asker, helper, kept):
    markup = "Use <img src=x> or <b>this</b> if a < b."
    content = f"speaker,text\n{asker},How?\n{helper},{markup} (a tag)\n{asker},One<br>more.\n"
    assert imported("a.csv", content).column("text") == ["How?", markup + kept, "One<br>more."]


def test_a_script_loses_its_directions_and_keeps_them_aside(imported, workspace):
    rows = [
        ("Scene", "The stable yard."),
        ("NELL (on phone)", "[Sighs.] Where is he?"),
        ("Scene Description", "A hat blows past."),
        ("Osric", "NA"),
        ("NA", "NA"),
        ("Osric", "(shrugs)"),
        ("Osric", "Out."),
        ("Nell and Osric", "Again!"),
        ("", "INT. KITCHEN - NIGHT"),
        ("Nell", "None."),
        ("Osric", "Quite."),
        ("Nell", "Good."),
    ]
    result = imported("play.csv", table("character,text", *rows))
    assert result.scenes == [["Where is he?", "Out.", "Again!"], ["None.", "Quite.", "Good."]]
    assert result.column("speaker", "part")[:3] == [
        ("NELL", "spoken"),
        ("Osric", "spoken"),
        ("Nell and Osric", "chorus"),
    ]
    assert result.lines[3][0] == "NELL"
    assert "nothing is said: 6" in result.said
    (stored,) = Turns(workspace).batches()
    assert stored["heading"].to_pylist() == ["The stable yard."] * 3 + ["INT. KITCHEN - NIGHT"] * 3
    assert stored["directions"][0].as_py() == "Sighs."


@pytest.mark.parametrize(
    "content",
    [
        "question,answer\nOpen (today)?,NA\n",
        "sender,message\nAda,Open (today)?\nBo,NA\n",
        "role,text\nuser,Open (today)?\nassistant,NA\n",
        "script,scene,speaker,text,part\nplay,1,Ada,Open (today)?,spoken\nplay,1,Bo,NA,spoken\n",
    ],
    ids=["pairs", "chat", "assistant", "export"],
)
def test_only_a_script_loses_anything(imported, content):
    assert imported("a.csv", content).column("text") == ["Open (today)?", "NA"]


def test_one_conversation_however_its_number_is_typed(imported):
    content = "conversation,speaker,text\n12,Ada,One\n１２,Bo,Two\n12.0,Ada,Three\n13,Cy,Four\n"
    assert imported("log.csv", content).scenes == [["One", "Two", "Three"], ["Four"]]


@pytest.mark.parametrize(
    "cell",
    [
        lambda texts: repr(texts),
        lambda texts: " __eou__ ".join([*texts, ""]),
        lambda texts: "\n".join(f"{'AB'[n % 2]}: {text}" for n, text in enumerate(texts)),
    ],
    ids=["list", "marks", "names"],
)
def test_a_cell_may_hold_a_whole_dialogue(imported, cell):
    result = imported("talks.csv", table("dialog,act", *([cell(half), "[1 2 1 1]"] for half in HALVES)))
    assert result.scenes == HALVES
    assert result.column("speaker") == ["A", "B"] * 4


def test_dailydialog_with_its_labels_beside_it(run, save):
    save("daily/dialogues_act.txt", "1 2 1 1\n2 3 4 1\n")
    folder = save(
        "daily/dialogues_text.txt", "".join(" __eou__ ".join([*half, "\n"]) for half in HALVES)
    ).parent
    run("import", folder, "--no-pairs")
    assert [(row["scene"], row["text"]) for row in run("export", "turns").rows] == [
        (1 + n // 4, text) for n, text in enumerate(TEXTS)
    ]


CONTEXT = (
    "no sound __eou__ any ideas ? __eou__ __eot__ which card ? __eou__ __eot__ an old one __eou__ __eot__"
)
LABELLED = [
    (CONTEXT, "try the mixer __eou__", "1.0"),
    (CONTEXT, "wrong reply here __eou__", "0.0"),
    ("is it up ? __eou__ __eot__", "also wrong __eou__", "0.0"),
]
TABBED = "1\tno sound any ideas ?\twhich card ?\tan old one\ttry the mixer\n0\tis it up ?\twrong reply here\n"


@pytest.mark.parametrize(
    ("name", "content", "columns"),
    [
        ("train.csv", table("Context,Utterance,Label", *LABELLED), "query=Context,response=Utterance"),
        (
            "train.csv",
            table("label,context,response", *((c[0], a, b) for a, b, c in LABELLED)),
            "context,response",
        ),
        ("train.csv", table("", *LABELLED), "query=1,response=2"),
        (
            "valid.csv",
            table(
                "Context,Ground Truth Utterance,Distractor_0,Distractor_1",
                (CONTEXT, *(row[1] for row in LABELLED)),
            ),
            "Context,Ground Truth Utterance",
        ),
        ("train.txt", TABBED, "query=2,response=3"),
        ("train.tsv", TABBED, "query=2,response=3"),
    ],
    ids=range(6),
)
def test_a_negative_never_becomes_an_answer(imported, name, content, columns):
    for options in ([], ["--columns", columns]):
        result = imported(name, content, *options)
        assert result.column("text") == [
            "no sound any ideas ?",
            "which card ?",
            "an old one",
            "try the mixer",
        ]
        assert result.given == [("an old one", "try the mixer")]


def test_a_label_that_is_no_verdict_can_be_turned_off(imported):
    content = "question,answer,label\nOpen?,Nine.,0\nDogs?,Yes.,1\n"
    assert "--columns label=" in imported("faq.csv", content).said
    assert len(imported("faq.csv", content, "--columns", "label=").given) == 2


def test_a_folder_can_do_without_a_table_that_has_no_dialog(run, save):
    save("show/characters.csv", "id,name,gender\n1,Nell,f\n2,Osric,m\n")
    folder = save("show/lines.csv", script("character,line", "{who},{text}")).parent
    result = run("import", folder, "--no-pairs", "--json")
    assert "characters.csv" in result.err
    assert (result.json["files"], result.json["turns"]) == (1, len(TALK))


@pytest.mark.parametrize("name", ["scene.txt", "scene.fountain", "scene.pdf", "scene.html"])
def test_a_script_is_sent_to_scrape(run, save, name):
    path = save(name, "".join(f"{who}: Well, {text}\n" for who, text in TALK))
    assert f"dialogkit scrape {path}" in run("import", path, status=1).err


@pytest.mark.parametrize(
    "form", ["<s>[INST] <<SYS>> Be brief. <</SYS>> {} [/INST] {} </s>", "<HUMAN>: {}\n<ASSISTANT>: {}"]
)
def test_a_cell_in_a_chat_template(imported, form):
    assert imported("a.csv", table("text", *([form.format(*pair)] for pair in FAQ))).given == FAQ


def test_a_reply_is_paired_with_the_row_that_it_names(imported):
    rows = [
        row
        for n, (question, answer) in enumerate(FAQ)
        for row in ((2 * n, "shop", answer, f"{2 * n + 1}.0"), (2 * n + 1, f"c{n}", question, ""))
    ]
    lost = (9, "shop", "That was long ago.", 99)
    result = imported("a.csv", table("tweet_id,author,text,in_response_to_tweet_id", *rows, lost))
    assert result.given == FAQ
    assert "line 8 was skipped: what it answers was not found" in result.said


def test_each_branch_of_an_assistants_tree_is_a_pair(imported):
    (first, one), (second, two), (_, other) = FAQ
    rows = [("a", "", first), ("b", "a", one), ("c", "b", second), ("d", "c", two), ("e", "a", other)]
    rows = [(*row, "prompter" if row[0] in "ac" else "assistant") for row in rows]
    result = imported("a.csv", table("message_id,parent_id,text,role", *rows))
    assert result.given == [(first, one), (second, two), (first, other)]


def test_replies_that_stand_in_order_stay_one_conversation(imported):
    rows = [(n + 1, n or "", who, text) for n, (who, text) in enumerate(TALK)]
    assert imported("a.csv", table("id,reply_to,speaker,text", *rows)).scenes == [TEXTS]


def test_a_history_gives_its_exchanges_too(imported):
    rows = '[{"instruction": "And Sunday?", "output": "Shut.", "history": [["Open today?", "Till five."]]},'
    rows += '{"instruction": "Any rye?", "output": "Plenty.", "history": []}]'
    assert imported("a.json", rows).given == [
        ("Open today?", "Till five."),
        ("And Sunday?", "Shut."),
        ("Any rye?", "Plenty."),
    ]


def test_semicolons_that_a_spreadsheet_padded_with_commas(imported):
    rows = 'Character;Sentence,,\nAda ;Who rang?,,\nBo;I did, twice.,\nAda;"Say ""why"".",,\n'
    assert imported("a.csv", rows).lines == [
        ("Ada", "Who rang?"),
        ("Bo", "I did, twice."),
        ("Ada", 'Say "why".'),
    ]


def test_a_direction_that_was_cut_at_its_colon_is_nobodys_line(imported):
    rows = "Character,Dialogue\nADA,Who     rang?\n(Bo holds up a card that says,ME.)\nADA,Oh.\n"
    assert imported("a.csv", rows).lines == [("ADA", "Who rang?"), ("ADA", "Oh.")]
