"""A judged reply's time in each arithmetic, and how far its scores are from those of float32.

python -m tests.benchmarks.judge_arithmetic WORKSPACE [PROMPTS]
"""

import os
import sys
import time
from contextlib import nullcontext
from unittest import mock

import numpy as np
import torch
from scipy.special import logit

from dialogkit import Bot
from dialogkit.chat.judge import model
from dialogkit.encoders.devices import uses_bfloat16
from dialogkit.encoders.linear import uses_int8
from tests.benchmarks.chat_sense import held_out
from tests.benchmarks.common import print_table, timed

POOL = 30


def arithmetics():
    yield "float32", mock.patch.dict(os.environ, DIALOGKIT_FLOAT32="1")
    if uses_bfloat16(torch.device("cpu")):
        yield "bfloat16", mock.patch("dialogkit.encoders.llama.uses_int8", return_value=False)
    if uses_int8(torch.device("cpu")):
        yield "int8", nullcontext()


def log_odds(bot, history, pool):
    score_of = {ranked.text: ranked.score for ranked in bot.rank(history, [], pool)}
    return logit([score_of[text] for text in pool])


def main(workspace, count=70):
    prompts = held_out("prompts.jsonl")
    histories = [prompts[n]["history"] for n in np.linspace(0, len(prompts) - 1, int(count)).astype(int)]
    pools, exact, rows = [], [], []
    for name, arithmetic in arithmetics():
        with arithmetic:
            model._load.cache_clear()
            started = time.perf_counter()
            bot = Bot.load(workspace, device="cpu")
            loading = time.perf_counter() - started
            runs = [timed(lambda h, bot=bot: bot.reply(h, alternatives=POOL - 1), h) for h in histories]
            replies, seconds, cpu_seconds = zip(*runs, strict=True)
            pools = pools or [[option.text for option in (reply, *reply.alternatives)] for reply in replies]
            scores = [log_odds(bot, *case) for case in zip(histories, pools, strict=True)]
        exact = exact or scores
        same = sum(ours.argmax() == theirs.argmax() for ours, theirs in zip(scores, exact, strict=True))
        times = loading, *np.percentile(seconds, [50, 95]), np.median(cpu_seconds)
        correlation = np.corrcoef(np.concatenate(scores), np.concatenate(exact))[0, 1]
        rows.append([name, *(f"{t:.2f}" for t in times), f"{correlation:.5f}", f"{same} of {len(pools)}"])
    header = ["Load, s", "Median, s", "95th percentile", "Median, CPU s", "Correlation", "Same best"]
    print_table([f"{sum(map(len, pools)):,} replies", *header], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
