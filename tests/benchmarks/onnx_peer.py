"""sentence-transformers' own int8 back end. It needs transformers 4, and so another environment.

`encoding_speed` gives it a folder with `lines.json` and `model/`. It writes `vectors.npy` there, and prints
its best batch size and the CPU seconds of that.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from sentence_transformers import SentenceTransformer

folder = Path(sys.argv[1])
lines = json.loads((folder / "lines.json").read_bytes())
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = torch.get_num_threads()
peer = SentenceTransformer(
    str(folder / "model"), device="cpu", backend="onnx", model_kwargs={"session_options": options}
)
runs = []
for batch in (4, 8, 16, 32):
    peer.encode(lines[:40], batch_size=batch)
    started = time.process_time()
    vectors = peer.encode(lines, batch_size=batch)
    runs.append((time.process_time() - started, batch, vectors))
seconds, batch, vectors = min(runs, key=lambda run: run[0])
np.save(folder / "vectors.npy", vectors)
print(batch, seconds)
