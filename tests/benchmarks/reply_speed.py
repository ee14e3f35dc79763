"""A reply by `--using fire` beside a cross-encoder in the same arithmetic. Takes a workspace."""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from onnxruntime.quantization import quantize_dynamic
from sentence_transformers import CrossEncoder

import dialogkit
from dialogkit.fire.artifacts import model_names
from dialogkit.selectors.fire import REPLIES_READ
from tests.benchmarks.common import given_workspace, print_table, seconds_each
from tests.benchmarks.encoding_speed import each_arithmetic

CONVERSATIONS = 40
PEER, PEER_BATCH = "cross-encoder/ms-marco-MiniLM-L6-v2", 8
INPUTS = ["input_ids", "attention_mask", "token_type_ids"]


def onnx_int8_peer():
    peer = CrossEncoder(PEER, device="cpu", model_kwargs={"attn_implementation": "eager"})
    tokenize = partial(peer.tokenizer, padding=True, truncation=True)
    sample = tokenize([("Hello there", "Hi"), ("Tea?", "Please")], return_tensors="pt")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    with tempfile.TemporaryDirectory() as folder:
        exact, rounded = Path(folder, "float32.onnx"), Path(folder, "int8.onnx")
        axes = {name: {0: "pairs", 1: "tokens"} for name in INPUTS}
        inputs = {name: sample[name] for name in INPUTS}
        torch.onnx.export(
            peer.model, (), exact, kwargs=inputs, input_names=INPUTS, dynamic_axes=axes, dynamo=False
        )
        quantize_dynamic(exact, rounded)
        session = onnxruntime.InferenceSession(rounded, options)

    def predict(pairs):
        by_length = sorted(pairs, key=lambda pair: len(pair[1]))
        for start in range(0, len(pairs), PEER_BATCH):
            session.run(None, dict(tokenize(by_length[start : start + PEER_BATCH], return_tensors="np")))

    return predict


def each_new(function, items):
    function(items[0])
    return seconds_each(function, items[1:], time.process_time)


def each_going_on(bot, histories):
    """As in a chat, where the bot has read all but the newest turns for its last reply."""
    times = []
    for history in histories:
        bot.reply(history[:-2] or "Hello")
        times += seconds_each(bot.reply, [history], time.process_time)
    return times


def row(name, times):
    return name, *(f"{1000 * seconds:.0f}" for seconds in np.percentile(times, [50, 95]))


def main():
    workspace = given_workspace()
    if not model_names(dialogkit.Workspace(workspace)):
        dialogkit.train_fire(workspace, minutes=2)
    corpus = dialogkit.Corpus(workspace)
    pairs = map(corpus.pair, np.random.default_rng(1).choice(len(corpus), CONVERSATIONS + 1))
    histories = [[*pair.context, pair.query] for pair in pairs]
    rows, shortlists = [], []
    for arithmetic in each_arithmetic():
        bot = dialogkit.Bot.load(workspace, using="fire", device="cpu")
        rows.append(row(f"FIRE, {arithmetic}", each_new(bot.reply, histories)))
        chatting = dialogkit.Bot.load(workspace, using="fire", device="cpu")
        rows.append(row(f"FIRE in a chat, {arithmetic}", each_going_on(chatting, histories[1:])))
        # The peer is handed the shortlist, and reads the last three turns where FIRE reads twenty.
        for history in histories[len(shortlists) :]:
            reply = bot.reply(history, alternatives=REPLIES_READ - 1)
            shortlists.append(
                [(" ".join(history[-3:]), option.text) for option in (reply, *reply.alternatives)]
            )
        if arithmetic == "int8":
            rows.append(row("Cross-encoder, ONNX int8", each_new(onnx_int8_peer(), shortlists)))
            continue
        peer = CrossEncoder(PEER, device="cpu", model_kwargs={"dtype": arithmetic})
        times = each_new(partial(peer.predict, batch_size=PEER_BATCH), shortlists)
        rows.append(row(f"Cross-encoder, {arithmetic}", times))
    print_table([f"A reply from {len(corpus):,} pairs", "Median, CPU ms", "95th percentile"], rows)


if __name__ == "__main__":
    main()
