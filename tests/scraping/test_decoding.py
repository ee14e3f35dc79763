"""Windows-1252 is the likeliest legacy encoding, and a few signs must not make it pass for another."""

import random

import pytest

from dialogkit.scraping.decoding import decode
from dialogkit.scraping.text_files import raw_lines

PHRASES = (
    "café|£5|£5.50|Zoë|naïve|€10|it’s|São Paulo|Müller|20°C|½ price|résumé|piñata|crème brûlée|“yes”|9–5"
    "|© Acme|Søren|à la carte|Straße|wait…|£|¥300|Ångström|façade|Acme™|5\xa0kg"
)
GOODS = ("Tea", "Coffee", "Scone", "Muffin", "Pizza", "Salad", "Haircut", "Parking")


@pytest.mark.parametrize(
    "frame",
    [
        "question,answer\nHow much?,{}\n",
        "question,answer\r\nWhat is on offer today?,We have {} for you.\r\nWhen do you open?,At nine.\r\n",
        "ADA: Is that {} again?\nBO: It is.\n",
    ],
)
def test_a_line_or_two_of_windows_1252(frame):
    texts = [frame.format(phrase) for phrase in PHRASES.split("|")]
    assert [decode(text.encode("cp1252")) for text in texts] == texts


@pytest.mark.parametrize("row", ["{},£{}.50\n", "How much is {}?,£{}\n", "{},¥{}00\n", "{},{}½\n"])
@pytest.mark.parametrize("rows", [2, 5, 20, 100, 5000])
def test_a_price_sheet_in_windows_1252(tmp_path, row, rows):
    rng = random.Random(rows)
    text = "item,price\n" + "".join(row.format(rng.choice(GOODS), rng.randint(1, 40)) for _ in range(rows))
    (tmp_path / "prices.csv").write_bytes(text.encode("cp1252"))
    assert "".join(raw_lines(tmp_path / "prices.csv")) == text


@pytest.mark.parametrize(
    ("encoding", "row"),
    [
        ("iso8859-2", "Kiedy otwieracie?,Otwieramy o dziewiątej, a w święta później.\n"),
        ("iso8859-2", "Kdy máte otevřeno?,Každý den kromě neděle.\n"),
        ("cp1250", "Gdzie jesteście?,Przy głównej ulicy, obok księgarni.\n"),
        ("cp1251", "Где вы?,На главной улице.\n"),
        ("gbk", "你们几点开门？,早上九点。\n"),
        ("shift_jis", "何時に開きますか？,朝九時です。\n"),
        *((unicode, "Où?,Au café.\n") for unicode in ("utf-8", "utf-8-sig", "utf-16", "utf-32")),
        *((unmarked, "Où?,Au café.\n") for unmarked in ("utf-16-le", "utf-16-be")),
    ],
)
@pytest.mark.parametrize("rows", [1, 30, 2000])
def test_other_encodings_are_still_recognised(tmp_path, encoding, row, rows):
    text = "question,answer\n" + row * rows
    (tmp_path / "faq.csv").write_bytes(text.encode(encoding))
    assert decode(text.encode(encoding)) == "".join(raw_lines(tmp_path / "faq.csv")) == text


def test_a_page_whose_words_come_after_much_ascii(said):
    text = "Otwieramy o dziewiątej, a w święta później."
    style = "<style>\n" + "p { margin: 0 }\n" * 2000 + "</style>\n"
    page = style + f"<p>Noor: {text}\n<p>Wen: {text}\n" * 20
    assert said(page.encode("iso8859-2"), "ferry.html") == [f"Noor: {text}", f"Wen: {text}"] * 20


@pytest.mark.parametrize(
    ("charset", "word"),
    [
        *(("shift_jis", "お茶"), ("iso-2022-jp", "お茶"), ("koi8-u", "їжа"), ("iso-8859-5", "Чай")),
        *(("ISO-8859-9", "Ayşe"), ("iso-8859-15", "5 €"), ("windows-1257", "Ačiū")),
    ],
)
def test_a_declared_charset_needs_no_other_evidence(tmp_path, charset, word):
    page = f'<meta charset="{charset}"><p>Noor: {word}?'
    assert decode(page.encode(charset)) == page
    page = page.replace("><", ">\n<")
    (tmp_path / "page").write_bytes(page.encode(charset))
    assert "".join(raw_lines(tmp_path / "page")) == page
