"""A script's rows that are numbered, and stand in another order."""

import json
import random

import pytest

HEADER = "season,episode,number,character,location,text"
ROWS = [
    f"{season},1,{n},{('Ada', 'Bram', 'Cy')[n % 3]},{('Pier', 'Shed')[n > 9]},I row {n} by {season}."
    for season in (1, 2)
    for n in range(20)
]
SHUFFLED = random.Random(1).sample(ROWS, len(ROWS))


def sheet(rows, header=HEADER):
    return "\n".join([header, *rows, ""])


def texts(rows):
    return [row.rpartition(",")[2] for row in rows]


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_shuffled_rows_give_the_scenes_that_were_written(imported, name):
    records = (json.dumps(dict(zip(HEADER.split(","), row.split(","), strict=True))) for row in SHUFFLED)
    result = imported(name, sheet(SHUFFLED) if name == "a.csv" else "\n".join(records))
    assert sorted(result.scenes) == sorted(texts(ROWS[start : start + 10]) for start in range(0, 40, 10))
    assert "put in the order of 'number'" in result.said


def test_the_last_row_of_a_long_sheet_may_belong_first(imported):
    rows = [f"{n},{('Ada', 'Bram')[n % 2]},I row {n} miles." for n in range(1500)]
    result = imported("a.csv", sheet([*rows[1:], rows[0]], "line no,character,text"))
    assert result.column("text") == texts(rows)


@pytest.mark.parametrize(
    ("header", "numbers", "options"),
    [
        ("number,character,text", "1234", []),
        ("id,character,text", "3142", []),
        ("number,character,text", "2312", []),
        ("number,character,text", ["3", "", "1", "2"], []),
        ("number,character,text", "3142", ["--columns", "line="]),
        ("number,sender,message", "3142", []),
        ("number,character,text", [*range(1200), 7], []),
    ],
)
def test_in_any_doubt_the_order_of_the_file_stands(imported, header, numbers, options):
    rows = [f"{number},{('Ada', 'Bram')[n % 2]},I row {n} miles." for n, number in enumerate(numbers)]
    result = imported("a.csv", sheet(rows, header), *options)
    assert result.column("text") == texts(rows)
    assert "put in the order" not in result.said


def test_rows_that_cannot_be_sorted_are_warned_of(imported):
    result = imported("a.csv", "number,character,text\n3,Ada,Good.\n,Bram,Oh.\n1,Ada,Oars?\n2,Bram,Here.\n")
    assert "'number' repeats or lacks a number" in result.said


def test_given_pairs_keep_their_order(imported):
    result = imported("a.csv", "number,question,answer\n2,Why?,For fun.\n1,When?,At six.\n")
    assert result.given == [("Why?", "For fun."), ("When?", "At six.")]


@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_sheets_that_were_joined_lose_only_their_headers(imported, mark):
    form = '{0}Season,Episode,Character,Line\n{1},1,Ada,"Oars?\n"\n{1},1,Bram,"Here.\n"\n'
    result = imported("a.csv", form.format(mark, 1) + form.format(mark, 2))
    assert result.lines == [("Ada", "Oars?"), ("Bram", "Here.")] * 2
