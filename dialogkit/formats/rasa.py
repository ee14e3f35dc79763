"""A Rasa project: examples under `nlu`, texts under `responses`, and the rules that join the two."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any

from dialogkit.formats.intents import Intent
from dialogkit.formats.sheets import as_text
from dialogkit.formats.yaml_files import MAX_YAML_BYTES, line_of, read_yaml
from dialogkit.scraping.text_files import raw_lines

_SECTION = re.compile(r"^(nlu|responses|rules|stories|pipeline|policies|recipe):")
_ENTITY = re.compile(r"\[([^\[\]]+)\](?:\([^()]*\)|\{[^{}]*\}|\[\s*\{[^\[\]]*\])")
_MOST_ACTIONS = 20
_SLOT = re.compile(r"\{\w+\}")


def sections(path: Path) -> set[str]:
    """Which of Rasa's top-level keys a YAML file has."""
    if path.stat().st_size > MAX_YAML_BYTES:
        return set()
    return {found[1] for line in raw_lines(path) if (found := _SECTION.match(line))}


def example_files(path: Path) -> list[Path]:
    """The files with examples in the project that this is a part of, if it is one."""
    return [file for file in _project_files(path) if "nlu" in sections(file)] if sections(path) else []


def _project_files(path: Path) -> list[Path]:
    """The file first, then those beside it and under its project's `data` and `domain`."""
    folder = path.absolute().parent
    nested = next((parent for parent in (folder, folder.parent) if parent.name in ("data", "domain")), None)
    root = nested.parent if nested else folder
    patterns = ("*", "data/*", "data/*/*", "domain/*", "domain/*/*")
    found = {
        other for pattern in patterns for end in ("yml", "yaml") for other in root.glob(f"{pattern}.{end}")
    }
    return [path, *sorted(other for other in found - {path.absolute()} if other.is_file())]


def rasa_intents(path: Path) -> Iterator[Intent]:
    own, *others = _project_files(path)
    files = [own, *(other for other in others if sections(other) & {"responses", "rules", "stories"})]
    documents = [_mapping(read_yaml(file)) for file in files]
    responses: dict[str, Any] = {}
    for document in reversed(documents):
        responses |= _mapping(document.get("responses"))
    rules, stories = (_actions(documents, section) for section in ("rules", "stories"))
    for item in map(_mapping, _items(documents[0].get("nlu"))):
        if name := as_text(item.get("intent")):
            by_name = (f"utter_{name}",) if f"utter_{name}" in responses else ()
            actions = ("/" in name and by_name) or rules.get(name) or by_name or stories.get(name, ())
            variations = [_variations(responses.get(action)) for action in actions]
            said = (
                ["\n".join(texts[0] for texts in variations), *variations[0][1:]]
                if actions and all(variations)
                else []
            )
            yield Intent(name, line_of(item, 1), _examples(item.get("examples")), said)


def _actions(documents: list[dict[str, Any]], section: str) -> dict[str, tuple[str, ...]]:
    """What the bot says to each intent, where that does not depend on the conversation so far."""
    seen = defaultdict(set)
    for story in (_mapping(item) for document in documents for item in _items(document.get(section))):
        steps = [step for step in map(_mapping, _items(story.get("steps"))) if "slot_was_set" not in step]
        for place, step in enumerate(steps):
            options = map(_mapping, _items(step.get("or")) or [step])
            intents = [as_text(option["intent"]) for option in options if "intent" in option]
            if intents and "condition" not in story:
                following = (as_text(steps[later].get("action")) for later in range(place + 1, len(steps)))
                said = tuple(takewhile(lambda action: action.startswith("utter_"), following))
                for intent in intents:
                    seen[intent].add(said[:_MOST_ACTIONS])
    return {intent: next(iter(options)) for intent, options in seen.items() if len(options) == 1}


def _variations(response: Any) -> list[str]:
    """Those that need no slot filled and no condition met. One for a single channel comes last."""
    items = sorted(map(_mapping, _items(response)), key=lambda item: "channel" in item)
    texts = (as_text(item.get("text")) for item in items if "condition" not in item)
    return [text for text in texts if text and not _SLOT.search(text)]


def _examples(examples: Any) -> list[str]:
    if isinstance(examples, str):
        texts = [
            line.strip().removeprefix("-") for line in examples.split("\n") if line.strip().startswith("-")
        ]
    else:
        texts = [as_text(_mapping(item).get("text", item)) for item in _items(examples)]
    return list(filter(None, (_ENTITY.sub(r"\1", text).strip() for text in texts)))


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
