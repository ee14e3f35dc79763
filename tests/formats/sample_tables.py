"""A made-up script and question sheet, to be written under any header."""

import csv
import io

TALK = [
    ("Nell", "Has anyone fed the donkey?"),
    ("Osric", "He helped himself to your hat."),
    ("Nell", "That was my good hat!"),
    ("Osric", "He seemed to think so too."),
    ("Pim", "Shall I fetch the vet?"),
    ("Nell", "Fetch the milliner."),
    ("Pim", "She has moved to the coast."),
    ("Osric", "Who could blame her?"),
]
TEXTS = [text for _, text in TALK]
HALVES = [TEXTS[:4], TEXTS[4:]]
FAQ = [
    ("Do you sell gift cards?", "Yes, at the till."),
    ("Where can I park?", "Behind the chapel, for two hours."),
    ("Are dogs welcome?", "On a lead, and not upstairs."),
]


def table(header, *rows, separator=","):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([header.split(","), *rows] if header else rows)
    return file.getvalue()


def script(header, pattern, **options):
    """In the pattern, `half` is 1 for the first four lines and 2 for the others."""
    rows = [
        [
            cell.format(
                n=n,
                who=who,
                text=text,
                bare=text.lower()[:-1],
                half=1 + n // 4,
                odd=n % 2,
                mood=("glad", "sad")[n % 2],
            )
            for cell in pattern.split(",")
        ]
        for n, (who, text) in enumerate(TALK)
    ]
    return table(header, *rows, **options)


def sheet(header, pattern="{q},{a}", **options):
    rows = [[cell.format(n=n, q=q, a=a) for cell in pattern.split(",")] for n, (q, a) in enumerate(FAQ)]
    return table(header, *rows, **options)
