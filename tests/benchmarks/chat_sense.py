"""How often the bot's replies make sense. The settings were chosen on the even prompts; this uses the odd.

python -m tests.benchmarks.chat_sense pool FOLDER NAME=WORKSPACE[,SELECTOR]...
    writes FOLDER/replies.txt, with the human reply and each system's in a shuffled order
python -m tests.benchmarks.chat_sense score FOLDER
    reads FOLDER/marks.txt, which has a line such as "12: 0 2 1 0" for each conversation
python -m tests.benchmarks.chat_sense rank WORKSPACE[,SELECTOR] [CONTEXTS]
    how often a sensible reply of DailyDialog++ outranks one that is only on the topic
python -m tests.benchmarks.chat_sense characters WORKSPACE
    asks three characters of Friends about themselves
"""

import json
import random
import re
import statistics
import sys
import time
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from dialogkit import Bot
from tests.benchmarks.common import print_table, real_data

# Model-written, each with a pattern that a right reply holds.
ABOUT_THEMSELVES = {
    "Joey": {
        "What is your name?": "Joey|Tribbiani",
        "Who am I talking to?": "Joey|Tribbiani",
        "What do you do for a living?": "actor|acting",
        "What's your job?": "actor|acting",
        "Which TV show do you work on?": "Days of Our Lives|Mac and C",
        "Who is your agent?": "Estelle",
        "Where is your family from?": "Ital|Naples|Queens",
        "Do you have a sister?": "my .*sister|sisters",
    },
    "Rachel": {
        "What's your name?": "Rachel",
        "What is your full name?": "Green",
        "What is your job?": "waitress|fashion|Ralph Lauren|buyer|Bloomingdale",
        "Where do you work?": "fashion|Ralph Lauren|Bloomingdale|coffee ?house|Central Perk",
        "Who do you live with?": "Phoebe|Joey|Monica|Ross",
        "How many sisters do you have?": "two",
    },
    "Chandler": {
        "What is your name?": "Chandler",
        "What's your last name?": "Bing",
        "What kind of work do you do?": "data|statistical|advertising|processing",
        "Are your parents still together?": "divorce",
        "Do you have a wife?": "my wife|I.m .*married",
        "Who is your roommate?": "Joey|Eddie",
    },
}


def held_out(name):
    return [json.loads(line) for line in (real_data() / "chat" / name).read_text("utf-8").splitlines()[1::2]]


def pool(folder, *systems):
    prompts = held_out("prompts.jsonl")
    replies = {"a person": [(prompt["human"], None, 0) for prompt in prompts]}
    for system in systems:
        name, _, where = system.partition("=")
        workspace, _, using = where.partition(",")
        bot, replies[name] = Bot.load(workspace, using=using or None), []
        for prompt in prompts:
            started = time.perf_counter()
            reply = bot.reply(prompt["history"])
            replies[name].append((reply.text, reply.score, time.perf_counter() - started))
    shown, lines = [], []
    for number, prompt in enumerate(prompts):
        texts = sorted({rows[number][0] for rows in replies.values()})
        random.Random(number).shuffle(texts)
        shown.append(texts)
        lines += [f"## {number}", *(f"{'AB'[n % 2]}: {turn}" for n, turn in enumerate(prompt["history"]))]
        lines += [f"{place}. {' '.join(text.split())}" for place, text in enumerate(texts, 1)]
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "replies.txt").write_text("\n".join(lines) + "\n", "utf-8")
    Path(folder, "key.json").write_text(json.dumps({"shown": shown, "replies": replies}))


def score(folder):
    key = json.loads(Path(folder, "key.json").read_text())
    marks = {}
    for line in Path(folder, "marks.txt").read_text().splitlines():
        number, given = line.split(":")
        marks[int(number)] = dict(zip(key["shown"][int(number)], map(int, given.split()), strict=True))
    rows = []
    for name, replies in key["replies"].items():
        _, scores, seconds = zip(*replies, strict=True)
        got = np.array([marks[number][reply[0]] for number, reply in enumerate(replies)])
        auc = "" if None in scores or len(set(got > 0)) < 2 else f"{roc_auc_score(got > 0, scores):.2f}"
        ssa = f"{50 * got.mean():.0f} ±{1.96 * 50 * got.std(ddof=1) / len(got) ** 0.5:.0f}"
        shares = (f"{(got > least).mean():.0%}" for least in (0, 1))
        rows.append([name, *shares, ssa, auc, f"{statistics.median(seconds):.2f}"])
    print_table(["Reply by", "Sensible", "Specific", "SSA", "AUC of its score", "Median seconds"], rows)


def rank(where, contexts=514):
    workspace, _, using = where.partition(",")
    bot, wins = Bot.load(workspace, using=using or None), []
    for row in held_out("dailydialog-plus.jsonl")[: int(contexts)]:
        ranking = bot.rank(row["history"], [], row["sensible"] + row["on_topic"])
        scores = {ranked.text: ranked.score for ranked in ranking}
        wins.append(
            np.mean([scores[good] > scores[bad] for good in row["sensible"] for bad in row["on_topic"]])
        )
    print(f"{np.mean(wins):.1%} ±{1.96 * np.std(wins) / len(wins) ** 0.5:.1%} over {len(wins)} contexts")


def characters(workspace):
    bot, rows = Bot.load(workspace), []
    for name, questions in ABOUT_THEMSELVES.items():
        for question, right in questions.items():
            text = bot.reply(question, character=name).text
            rows.append([name, question, text, bool(re.search(right, text, re.IGNORECASE))])
    print_table(["As", "Question", "Reply", "Holds the answer"], rows)
    print(f"{sum(row[-1] for row in rows)} of {len(rows)}")


if __name__ == "__main__":
    {"pool": pool, "score": score, "rank": rank, "characters": characters}[sys.argv[1]](*sys.argv[2:])
