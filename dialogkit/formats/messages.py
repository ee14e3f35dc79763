"""Chat messages with roles, as OpenAI's fine-tuning files and ShareGPT's hold them."""

import logging
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import compress, groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from dialogkit.formats.conversations import (
    ANSWERERS,
    ASKERS,
    BOT,
    NOT_SPOKEN,
    USER,
    Conversation,
    Turn,
    assistant_answers,
    describe_scene,
    describe_turns,
    is_with_assistant,
    restore_scene,
    restore_turn,
    with_roles,
)
from dialogkit.formats.sheets import as_text
from dialogkit.scraping.text_files import Skipped
from dialogkit.storage.records import Role

log = logging.getLogger(__name__)

_LISTS = ("messages", "conversations", "conversation", "contents", "items")
_PROMPTS, _COMPLETIONS = ("prompt", "input"), ("completion", "chosen", "response", "output")
_ROLES = ("role", "from", "speaker")
_CONTENTS = ("content", "value", "text", "parts", "message")
# ShareGPT's copies name the service, which in a script might be somebody's name.
_ANSWERERS = ANSWERERS | {"chatgpt", "gpt4", "gpt-4", "bing", "bard", "claude", "gemini", "llm"}


def is_messages(value: Any) -> bool:
    """Whether this is a list of messages with roles, and not of people's lines."""
    if not isinstance(value, list) or not value or not isinstance(value[0], dict):
        return False
    first = _lower_keys(value[0])
    if "role" in first or {"from", "value"} <= first.keys():
        return not first.keys().isdisjoint(_CONTENTS)
    return is_with_assistant({_role(_lower_keys(item)) for item in value if isinstance(item, dict)})


def holds_messages(item: dict[str, Any]) -> bool:
    keys = (*_LISTS, *_PROMPTS, *_COMPLETIONS)
    return any(is_messages(value) for key, value in item.items() if key.lower() in keys)


def read_messages(
    path: Path, objects: Iterable[tuple[int, dict[str, Any]]], skipped: Skipped
) -> Iterator[Conversation]:
    unwanted = 0
    for line, item in objects:
        try:
            conversation, count = _conversation(line, _lower_keys(item))
        except ValueError as error:
            skipped.add(path, line, str(error))
        else:
            unwanted += count
            yield conversation
    if unwanted:
        log.info("%s: replies marked as not to be learned, and so no answers: %s.", path, f"{unwanted:,}")


def _messages(item: dict[str, Any]) -> list[Any]:
    for key in _LISTS:
        if isinstance(listed := item.get(key), list) and listed:
            return listed
    prompt, completion = (
        next((_as_messages(item[key], role) for key in keys if item.get(key)), [])
        for keys, role in ((_PROMPTS, "user"), (_COMPLETIONS, "assistant"))
    )
    is_whole = any(isinstance(message, dict) and _role(message) in ASKERS for message in completion[:2])
    if item.get("label") is False:  # a bad completion, given to be learned against
        completion = [{**message, "weight": 0} for message in completion if isinstance(message, dict)]
    return completion if is_whole else prompt + completion


def _as_messages(value: Any, role: str) -> list[Any]:
    return (
        value
        if isinstance(value, list)
        else [value if isinstance(value, dict) else {"role": role, "content": value}]
    )


def _conversation(line: int, item: dict[str, Any]) -> tuple[Conversation, int]:
    """And how many of its replies are not wanted as answers."""
    listed = _messages(item)
    if not listed or not all(isinstance(message, dict) for message in listed):
        raise ValueError('it needs "messages": a list of objects with "role" and "content".')
    turns, roles, wanted = [], [], []
    for message in map(_lower_keys, listed):
        role, text = _role(message), _content(_first(message, _CONTENTS))
        if not role:
            raise ValueError('a message has no "role".')
        if text and role not in NOT_SPOKEN:
            usual = (
                BOT if role in _ANSWERERS else USER if role in ASKERS else as_text(_first(message, _ROLES))
            )
            turns.append((as_text(message.get("name")) or usual, text, line, 0))
            roles.append(role)
            wanted.append(message.get("weight") not in (0, "0"))

    source = item.get("dialogkit")
    if (
        isinstance(source, dict)
        and isinstance(details := source.get("turns"), list)
        and len(details) == len(turns)
    ):
        return restore_scene(list(map(restore_turn, turns, details, strict=False)), source, details), 0
    answers = _answering(tuple(roles))
    if answers is None:
        turns, unwanted = with_roles(turns), 0
    else:
        unwanted = list(compress(wanted, answers)).count(False)
        turns = _without_unwanted(turns, answers, wanted) if unwanted else assistant_answers(turns, answers)
    if len(turns) < 2:
        raise ValueError("it has no reply to a message.")
    return Conversation(turns), unwanted


@lru_cache(maxsize=256)
def _answering(roles: tuple[str, ...]) -> Sequence[bool] | None:
    """Which messages are the assistant's, or None in a talk between people."""
    known = set(roles)
    others = known - ASKERS - _ANSWERERS
    if others and others == known:
        return None
    if others and known & ASKERS and known & _ANSWERERS:
        raise ValueError(f"it has the role {min(others)[:40]!r}; use user, assistant or system.")
    # Beside the user, a character's name stands for the assistant; beside the assistant, for the user.
    return [role not in ASKERS if known & ASKERS else role in _ANSWERERS for role in roles]


def _without_unwanted(turns: list[Turn], answers: Sequence[bool], wanted: list[bool]) -> list[Turn]:
    """An unwanted reply stays as context, unless a wanted one adjoins it."""
    kept: list[Turn] = []
    for is_answer, run in groupby(zip(turns, answers, wanted, strict=True), itemgetter(1)):
        messages = [(turn, is_wanted) for turn, _, is_wanted in run]
        good = [turn for turn, is_wanted in messages if is_wanted and is_answer]
        said = good or [turn for turn, _ in messages]
        role = Role.OPENING if not kept else Role.ANSWER if good else Role.CONTEXT
        kept.append((said[0][0], " ".join(turn[1] for turn in said), said[0][2], role))
    return kept


def _lower_keys(item: dict[str, Any]) -> dict[str, Any]:
    return {key.lower(): value for key, value in item.items()}


def _first(message: dict[str, Any], keys: tuple[str, ...]) -> Any:
    for key in keys:
        if message.get(key) is not None:
            return message[key]
    return None


def _role(message: dict[str, Any]) -> str:
    return _plain_role(as_text(_first(message, _ROLES)))


@lru_cache(maxsize=256)
def _plain_role(role: str) -> str:
    return unicodedata.normalize("NFKC", role).lower().rstrip(".:")


def _content(content: Any) -> str:
    if isinstance(content, list):
        parts = (as_text(part.get("text") if isinstance(part, dict) else part) for part in content)
        return "\n".join(filter(None, parts))
    return as_text(content)


def pair_messages(pair: Conversation) -> dict[str, Any]:
    """Nothing but roles and content, which every fine-tuning service accepts."""
    query, response = pair.turns
    return {
        "messages": [{"role": "user", "content": query[1]}, {"role": "assistant", "content": response[1]}]
    }


def scene_messages(scene: Conversation) -> dict[str, Any]:
    """A message for each turn. The role changes with the speaker."""
    messages = []
    is_user, previous = False, None
    for speaker, text, _, _ in scene.turns:
        is_user, previous = is_user ^ (speaker != previous), speaker
        messages.append({"role": "user" if is_user else "assistant", "name": speaker, "content": text})
    source = {**describe_scene(scene), "turns": describe_turns(scene)}
    return {"messages": messages, "dialogkit": source}
