"""The encoder beside sentence-transformers and ONNX Runtime, in each arithmetic. Takes a workspace."""

import json
import os
import shutil
import tempfile
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from huggingface_hub import hf_hub_download

from dialogkit import Corpus
from dialogkit.encoders.devices import uses_bfloat16
from dialogkit.encoders.sentences import Encoder
from dialogkit.encoders.usage import DEFAULT_ENCODER
from tests.benchmarks.common import given_workspace, measure, print_table, timed

LINES, NEIGHBOURS = 1000, 10
PEER_BATCH = 8  # on a CPU, quicker than 16 or their default of 32
ONNX_EXPORT = "Xenova/all-MiniLM-L6-v2"
ONNX_FILES = {"float32": "onnx/model.onnx", "int8": "onnx/model_quantized.onnx"}


def each_arithmetic():
    """Puts dialogkit's encoder in float32, in bfloat16 if it would use that here, and in int8."""
    with mock.patch.dict(os.environ, DIALOGKIT_FLOAT32="1"):
        yield "float32"
    if uses_bfloat16(torch.device("cpu")):
        yield "bfloat16"
    with mock.patch.dict(os.environ, DIALOGKIT_INT8="1"):
        yield "int8"


def onnx_encoder(file, tokenize):
    """As sentence-transformers' ONNX back end does it, but sorted by tokens, which pads less."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(hf_hub_download(ONNX_EXPORT, file), options)

    def embed(lines):
        rows = tokenize(lines)
        order, vectors = np.argsort(list(map(len, rows))), []
        for batch in np.split(order, range(PEER_BATCH, len(order), PEER_BATCH)):
            ids = np.array([rows[n] + [0] * (len(rows[batch[-1]]) - len(rows[n])) for n in batch], np.int64)
            mask = np.sign(ids)
            tokens = session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})[
                0
            ]
            vectors.append(np.einsum("btd,bt->bd", tokens, mask.astype(np.float32)))
        return np.concatenate(vectors)[order.argsort()]

    return embed


def encoders():
    from sentence_transformers import SentenceTransformer

    for arithmetic in each_arithmetic():
        if arithmetic != "int8":
            peer = SentenceTransformer(DEFAULT_ENCODER, device="cpu", model_kwargs={"dtype": arithmetic})
            yield f"sentence-transformers, {arithmetic}", partial(peer.encode, batch_size=PEER_BATCH)
        ours = Encoder.open()
        yield f"dialogkit, {arithmetic}", ours.embed
    if "ONEDNN_MAX_CPU_ISA" in os.environ:  # ONNX Runtime cannot be held to the same instructions
        return
    for arithmetic, file in ONNX_FILES.items():
        tokenize = partial(ours.tokenize, max_tokens=ours.max_tokens)
        yield f"ONNX Runtime, {arithmetic}", onnx_encoder(file, tokenize)


def race_onnx_back_end(python, lines):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "lines.json").write_text(json.dumps(lines))
        shutil.copytree(Path(hf_hub_download(DEFAULT_ENCODER, "config.json")).parent, folder / "model")
        shutil.copy(hf_hub_download(ONNX_EXPORT, ONNX_FILES["int8"]), folder / "model" / "model.onnx")
        batch, seconds = measure(python, Path(__file__).with_name("onnx_peer.py"), folder).output.split()[-2:]
        vectors = np.load(folder / "vectors.npy")
    return (
        f"sentence-transformers, ONNX int8, batches of {batch}",
        len(lines) / float(seconds),
        nearest(vectors),
    )


def nearest(vectors):
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines = unit @ unit.T
    np.fill_diagonal(cosines, -1)
    return np.argsort(-cosines, axis=1, kind="stable")[:, :NEIGHBOURS]


def main():
    corpus = Corpus(given_workspace())
    drawn = corpus.text.take(np.random.default_rng(1).choice(len(corpus.text), 2 * LINES))
    lines = list({line.lower(): line for line in drawn}.values())[:LINES]
    results = []
    for name, embed in encoders():
        embed(lines[:20])
        vectors, _, cpu_seconds = timed(embed, lines)
        results.append((name, len(lines) / cpu_seconds, nearest(vectors)))
    if python := os.environ.get("ONNX_PEER_PYTHON"):
        results.append(race_onnx_back_end(python, lines))
    _, first_rate, exact = results[0]
    print_table(
        [f"{len(lines):,} lines", "Lines a CPU second", "Speed", "Same ten nearest"],
        [
            (
                name,
                f"{rate:,.0f}",
                f"{rate / first_rate:.1f}x",
                f"{(found[:, :, None] == exact[:, None]).any(2).mean():.1%}",
            )
            for name, rate, found in results
        ],
    )


if __name__ == "__main__":
    main()
