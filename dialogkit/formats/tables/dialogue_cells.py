"""A cell that holds several turns: between marks, as a list, or as lines that start with names."""

import ast
import re
import warnings
from collections import Counter
from collections.abc import Sequence

from dialogkit.formats.conversations import BOT, USER
from dialogkit.formats.ubuntu import context_turns

_MARK = re.compile("__eo[uts]__", re.IGNORECASE)
_QUOTED = re.compile(r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\"""")
_LIST = re.compile(rf"\[\s*+(?:(?:{_QUOTED.pattern})[,\s]*+)*+\]")
_LABEL = re.compile(r"(?:^[ \t]*+[#<]?|### )([^\W_][^:#>\n.?!]{0,30}+)[#>]?:[ \t]", re.MULTILINE)
# Llama's template for chats.
_INSTRUCTION = re.compile(r"(?:</s>\s*+)?(?:<s>\s*+)?\[/?INST\](?:\s*+<<SYS>>[^<]*+<</SYS>>)?|</s>")


def is_marked(text: str) -> bool:
    return "__" in text and bool(_MARK.search(text))


def listed(text: str) -> list[str] | None:
    """The strings of `['Ada', 'Bo']`, as pandas and NumPy write a list into a cell."""
    if not text.startswith("[") or not _LIST.fullmatch(text):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):  # about unknown escapes
            items = [
                item[1:-1] if "\\" not in item else ast.literal_eval(item) for item in _QUOTED.findall(text)
            ]
    except SyntaxError, ValueError:
        return None
    return [item.encode(errors="replace").decode().strip() for item in items if item.strip()]


def labelled(text: str) -> list[tuple[str, str]]:
    """The speakers and texts of `Ada: Hello` lines, or nothing if the cell starts otherwise."""
    before, *parts = _LABEL.split(text)
    turns = [(name.strip(), said.strip()) for name, said in zip(parts[::2], parts[1::2], strict=True)]
    return [] if before.strip() else [turn for turn in turns if turn[1]]


def turns_in(text: str) -> list[tuple[str, str]]:
    """The speakers are "" where the cell names none."""
    if "[/INST]" in text:
        _, *parts = map(str.strip, _INSTRUCTION.split(text))
        return [((USER, BOT)[place % 2], said) for place, said in enumerate(parts) if said]
    texts = context_turns(text) if is_marked(text) else listed(text)
    if texts is None:
        return labelled(text) or [("", text)]
    named = [labelled(text) for text in texts]
    return [turn for turns in named for turn in turns] if all(named) else [("", text) for text in texts]


def split_label(text: str) -> tuple[str, str]:
    label = _LABEL.match(text)
    return (label[1].strip(), text[label.end() :].strip()) if label else ("", text)


def holds_dialogues(values: Sequence[str]) -> bool:
    return 2 * sum(len(turns_in(value)) > 1 for value in values) > len(values)


def holds_labels(values: Sequence[str]) -> bool:
    """Whether a column's cells start with their speakers' names."""
    speakers = Counter(split_label(value)[0] for value in values)
    return speakers[""] < 0.3 * len(values) and 2 * len(speakers) <= len(values)
