"""What the judge sees of a reply: the language model's states on reading it, and a few plain measures."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dialogkit.chat.judge.excerpts import closing_words
from dialogkit.chat.judge.line_memory import LineMemory
from dialogkit.encoders.language_model import LanguageModel
from dialogkit.storage.arrays import Floats
from dialogkit.text import words

PLAIN_FEATURES = 5
TURNS_READ = 5
_TURN_CHARACTERS, _NOTE_CHARACTERS, _REPLY_CHARACTERS = 240, 160, 400
# Whether a reply follows is plainest two thirds of the way up. Later layers turn to the next word.
_DEPTH_SHARE = 2 / 3
_ECHO_COSINE = 0.6


@dataclass(frozen=True)
class Situation:
    history: Sequence[str]  # oldest first, ending with the turn to answer
    notes: Sequence[str] = ()  # what the bot knows

    def transcript(self) -> str:
        """The user is A, and the reply is to follow B."""
        notes = "".join(f"Note: {_one_line(note[:_NOTE_CHARACTERS])}\n" for note in self.notes)
        turns = [_one_line(turn[-_TURN_CHARACTERS:]) for turn in self.history[-TURNS_READ:]]
        lines = "".join(f"{'BA'[(len(turns) - place) % 2]}: {turn}\n" for place, turn in enumerate(turns))
        return f"{notes}\n{lines}B:"


def reply_features(
    model: LanguageModel, memory: LineMemory, situation: Situation, replies: Sequence[str]
) -> Floats:
    """A row for each reply, which depends on no other but for rounding."""
    lines = [f" {_one_line(reply[:_REPLY_CHARACTERS])}" for reply in replies]
    readings = model.read(
        f"A conversation.\n{situation.transcript()}", lines, int(_DEPTH_SHARE * model.depth)
    )
    *earlier, last = situation.history[-TURNS_READ:]
    vectors = memory.embed([closing_words(last), *replies])
    just_said, said_before = _stems(last), _stems(" ".join(earlier))
    rows = []
    for reply, states, cosine in zip(replies, readings, (vectors[1:] * vectors[0]).sum(1), strict=True):
        states = states / np.linalg.norm(states, axis=1, keepdims=True)
        stems = _stems(reply) or {""}
        plain = [
            np.log(len(reply.split()) or 1),
            len(stems & just_said) / len(stems),
            len(stems & said_before) / len(stems),
            cosine,
            max(cosine - _ECHO_COSINE, 0),
        ]
        # The mean over its words, and over its last token and the line end, which have read it all.
        rows.append(np.concatenate([states[:-1].mean(0), states[-2:].mean(0), plain], dtype=np.float32))
    return np.stack(rows)


def _one_line(text: str) -> str:
    """A line end in a user's text would start a turn of the transcript."""
    return " ".join(text.replace("’", "'").split())


def _stems(text: str) -> set[str]:
    return {word[:4] for word in words(text)}
