import io

import pytest
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from dialogkit.scraping import documents, sources

FOUNTAIN = """\
Title: The Ferry
Author: Nobody

# Act one
= They cross.

INT. FERRY - DAY #1#

!SPLASH
Water everywhere.

NOOR (O.S.)
(calling)
Is it *always* this **wet**? [[check the tide]]
{two_spaces}
Dial \\*12\\*.

/* NOOR
Cut line.

*/

@McNAB ^
~Row, row

> BURN TO WHITE.

  R2
  Beep.

.THE FAR BANK

42 (O.S.)
Not a cue.

>THE END<

NOOR
HELLO?
""".format(two_spaces="  ")

FDX = """<?xml version="1.0" encoding="UTF-8"?>{doctype}
<FinalDraft><Content>
<Paragraph Type="Scene Heading"><Text>INT. FERRY</Text></Paragraph>
<Paragraph Type="Character"><Text>NOOR (V.O.)</Text></Paragraph>
<Paragraph Type="Parenthetical"><Text>(wet)</Text></Paragraph>
<Paragraph Type="Dialogue"><ScriptNote><Paragraph><Text>Fix.</Text></Paragraph></ScriptNote>
<Text>Is it al</Text><Text Style="Bold">ways so?{entity}</Text></Paragraph>
<Paragraph Type="Scene Heading"><Text>EXT. BANK</Text></Paragraph>
<Paragraph><DualDialogue>
<Paragraph Type="Character"><Text>NOOR</Text></Paragraph>
<Paragraph Type="Dialogue"><Text>Left.</Text></Paragraph>
<Paragraph Type="Character"><Text>McNAB</Text></Paragraph>
<Paragraph Type="Dialogue"><Text>Right.</Text></Paragraph>
</DualDialogue></Paragraph>
</Content></FinalDraft>"""


def pdf(*pages):
    """Each page is a list of (column, row, text), drawn in any order."""
    output = io.BytesIO()
    with PdfPages(output) as document:
        for page in pages:
            figure = Figure(figsize=(8.5, 11))
            for column, row, text in page:
                figure.text((1.5 + column / 10) / 8.5, (10 - row / 6) / 11, text, family="monospace", size=12)
            document.savefig(figure)
    return output.getvalue()


def test_fountain(read):
    assert [
        (t["scene"], t["line"], t["speaker"], t["text"]) for t in read(FOUNTAIN.encode(), "ferry.fountain")
    ] == [
        (1, 12, "Noor", "Is it always this wet? Dial *12*."),
        (1, 23, "McNab", "Row, row"),
        (2, 28, "R2", "Beep."),
        (3, 38, "Noor", "HELLO?"),
    ]


def test_final_draft_and_no_outside_entities(read, tmp_path):
    secret = tmp_path / "secret"
    secret.write_text("hidden")
    doctype = f'<!DOCTYPE FinalDraft [<!ENTITY x SYSTEM "{secret.as_uri()}">]>'
    turns = read(FDX.format(doctype=doctype, entity="&x;"), "ferry.fdx")
    assert [(t["scene"], t["speaker"], t["text"]) for t in turns] == [
        (1, "Noor", "Is it always so?"),
        (2, "Noor", "Left."),
        (2, "McNab", "Right."),
    ]


def test_pdf(said):
    first = [
        (10, 5, "Is it always this wet"),
        (0, 0, "INT. FERRY - DAY"),
        (0, 2, "Spray comes over the side and soaks both passengers."),
        (20, 4, "NOOR"),
        (20, 6, "(MORE)"),
    ]
    second = [
        (55, 0, "2."),
        (20, 2, "NOOR (CONT'D)"),
        (10, 3, "in June?"),
        (20, 5, "McNAB"),
        (10, 6, "Wetter."),
        (0, 8, "He bails."),
    ]
    assert said(pdf(first, second), "ferry.pdf") == ["Noor: Is it always this wet in June?", "McNab: Wetter."]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("scan.pdf", pdf([], []), "scanned PDF"),
        ("broken.pdf", b"%PDF-1.4 and no more", "damaged"),
        (
            "gone.html",
            b"<h1>NOT FOUND</h1><p>Sorry, this script was removed.</p><p>Error: 404</p>",
            "no script",
        ),
        ("empty.txt", b" \n", "empty"),
        ("cut.fdx", b"<FinalDraft><Content>", "not valid XML"),
        ("nested.fdx", b"<FinalDraft>" + b"<a>" * 9000, "not valid XML"),
        ("nested.html", b"<div>" * 9000, "nest too deeply"),
        ("draft.doc", b"\xd0\xcf\x11\xe0", "word processor"),
        ("silent.fountain", b"INT. ROOM\n\nNobody.", "nobody speaks"),
        ("long.txt", b"a\n" * (documents.MAX_LINES + 1), "more than 500,000 lines"),
        ("large.txt", b"a" * (sources.MAX_FILE_BYTES + 1), "larger than 20 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_with_no_script_is_named_with_the_cause(run, tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    error = run("scrape", tmp_path / name, status=1).err
    assert name in error
    assert cause in error
    assert error.count("\n") == 1
