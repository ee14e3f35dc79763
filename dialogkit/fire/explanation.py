"""What FIRE's knowledge gate saw."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Grounding:
    utterances: list[str]
    entries: list[str]
    relevance: list[list[float]]  # σ(s_mn) of equation 7: a row for each utterance, a column for each entry
    kept: list[bool]  # whether each entry passed the gate
