"""Fit the default judge's head to all the labelled replies, and write it into the package. Takes minutes."""

import os
from functools import partial

from dialogkit.chat.judge.features import reply_features
from dialogkit.chat.judge.head import DATA, learn_head
from dialogkit.chat.judge.line_memory import LineMemory
from dialogkit.chat.judge.loading import DEFAULT_JUDGE
from dialogkit.encoders.language_model import LanguageModel
from dialogkit.encoders.sentences import Encoder

if __name__ == "__main__":
    os.environ["DIALOGKIT_FLOAT32"] = "1"  # so that the head learns no one processor's rounding
    model = LanguageModel.load(DEFAULT_JUDGE)
    path = DATA / f"{model.fingerprint}.safetensors"
    learn_head(partial(reply_features, model, LineMemory(Encoder.open())), None).save(path)
    print(f"Wrote {path}")
