"""What every importer yields and every exporter takes."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from dialogkit.storage.records import Role

USER, BOT = "User", "Bot"  # the speakers where a source names none
ASKERS = frozenset({"user", "human", "prompter", "customer"})
ANSWERERS = frozenset({"assistant", "gpt", "bot", "model", "ai", "chatbot", "agent"})
_TOOL_ROLES = "tool tool_call tool_response tool_result function function_call function_response observation"
NOT_SPOKEN = frozenset({"system", "developer", "ipython", *_TOOL_ROLES.split()})
PART_NAMES = [role.name.lower() for role in Role]  # how exports spell a turn's role
PARTS = {name: role for role, name in enumerate(PART_NAMES)}
MAX_TURN_CHARACTERS = 100_000
WINDOW = 100_000  # how many turns are held at a time

_SPLITS = {
    "train": "train",
    "valid": "valid",
    "validation": "valid",
    "val": "valid",
    "dev": "valid",
    "test": "test",
}

Turn = tuple[str, str, int, int]  # speaker, text, line, role; a plain tuple, as there are millions


@dataclass(slots=True)
class Conversation:
    turns: list[Turn]
    collection: str = ""
    script: str = ""
    # A number is kept. Conversations in a row with one label share a scene, and None starts a new one.
    scene: int | str | None = None
    split: str | None = None
    title: str = ""  # of the script
    heading: str = ""
    directions: Sequence[str] = ()  # for each turn, or for none
    is_export: bool = False  # dialogkit's own, whose text is meant as it stands
    lacks: Sequence[str] = ()  # on a table's first: columns that were deleted, if it began as an export


@lru_cache(maxsize=1024)
def as_scene(cell: str) -> int | str | None:
    number = as_number(cell, -1)
    return number if number >= 0 else cell or None


def as_number(cell: str, default: int = 0) -> int:
    digits = cell.removesuffix(".0")  # as pandas saves a column that has an empty cell
    return int(digits) if digits.isdecimal() and len(digits) < 10 else default  # it must fit 32 bits


def as_split(cell: str) -> str | None:
    return _SPLITS.get(cell.lower())


def describe_scene(scene: Conversation) -> dict[str, Any]:
    """What an export adds to a format that has no place for it, so that import can restore it."""
    return {
        "collection": scene.collection,
        "script": scene.script,
        "scene": scene.scene,
        "split": scene.split or "",
        "title": scene.title,
        "heading": scene.heading,
    }


def restore_scene(turns: list[Turn], details: dict[str, Any], of_turns: Iterable[Any] = ()) -> Conversation:
    """`of_turns` has what `describe_turns` gave, if the source is an export."""
    collection, script, scene, split, title, heading = (
        str(details.get(key, "")) for key in ("collection", "script", "scene", "split", "title", "heading")
    )
    conversation = Conversation(turns, collection, script, as_scene(scene), as_split(split))
    if "scene" in details:
        directions = [str(each.get("directions", "")) if isinstance(each, dict) else "" for each in of_turns]
        conversation.is_export, conversation.title, conversation.heading = True, title, heading
        conversation.directions = directions if any(directions) and len(directions) == len(turns) else ()
    return conversation


def describe_turns(scene: Conversation) -> list[dict[str, Any]]:
    directions = scene.directions or [""] * len(scene.turns)
    return [
        {"line": line, "part": PART_NAMES[role], "directions": how}
        for (_, _, line, role), how in zip(scene.turns, directions, strict=True)
    ]


def restore_turn(turn: Turn, details: Any) -> Turn:
    if not isinstance(details, dict):
        return turn
    return (
        *turn[:2],
        as_number(str(details.get("line")), turn[2]),
        PARTS.get(str(details.get("part")), turn[3]),
    )


def each_answers(turns: list[Turn]) -> list[Turn]:
    """Make each turn the given answer to the one before."""
    return [(*turn[:3], Role.ANSWER if place else Role.OPENING) for place, turn in enumerate(turns)]


def taking_turns(texts: Iterable[str], line: int, speakers: Sequence[str] = "AB") -> list[Turn]:
    return [(speakers[place % 2], text, line, 0) for place, text in enumerate(texts)]


def answered(context: Sequence[str], response: str, line: int) -> list[Turn]:
    """One given pair, with the turns that led up to it."""
    first, *others = taking_turns(
        [*context, response], line, (USER, BOT) if len(context) % 2 else (BOT, USER)
    )
    roles = [Role.CONTEXT] * (len(others) - 1) + [Role.ANSWER]
    return [(*turn[:3], role) for turn, role in zip([first, *others], [Role.OPENING, *roles], strict=True)]


def assistant_answers(turns: list[Turn], answers: Iterable[bool]) -> list[Turn]:
    """Join each side's consecutive turns, and make the flagged side's the given answers."""
    joined: list[tuple[bool, list[Turn]]] = []
    for turn, is_answer in zip(turns, answers, strict=True):
        if not joined or joined[-1][0] != is_answer:
            joined.append((is_answer, []))
        joined[-1][1].append(turn)
    return [
        (
            run[0][0],
            " ".join([turn[1] for turn in run]),
            run[0][2],
            (Role.ANSWER if is_answer else Role.CONTEXT) if place else Role.OPENING,
        )
        for place, (is_answer, run) in enumerate(joined)
    ]


def is_with_assistant(speakers: set[str]) -> bool:
    roles = {speaker.lower() for speaker in speakers} - NOT_SPOKEN
    return roles <= ASKERS | ANSWERERS and bool(roles & ANSWERERS)


def with_roles(turns: list[Turn]) -> list[Turn]:
    """Roles for a conversation whose source gives none. Two turns make no tri-turn, so they are a pair."""
    speakers = {turn[0].lower() for turn in turns}
    if is_with_assistant(speakers):
        turns = [turn for turn in turns if turn[0].lower() not in NOT_SPOKEN]
        return assistant_answers(turns, [turn[0].lower() in ANSWERERS for turn in turns])
    return each_answers(turns) if len(turns) == 2 == len(speakers) else turns


def gather[Item](
    items: Iterable[Item], key: Callable[[Item], Hashable], *, keys_recur: bool = True
) -> Iterator[list[Item]]:
    """Group by key within a window, so that interleaved conversations come apart in bounded memory.

    Where no key comes back, each group goes as it ends, which spares the garbage collector.
    """
    window = WINDOW if keys_recur else 1
    groups: dict[Hashable, list[Item]] = {}
    held = 0
    for item in items:
        name = key(item)
        if held >= window and (name not in groups or held >= 2 * WINDOW):
            yield from groups.values()
            groups, held = {}, 0
        groups.setdefault(name, []).append(item)
        held += 1
    yield from groups.values()
