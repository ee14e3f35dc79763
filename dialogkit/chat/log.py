"""What users asked and what they got, as JSON Lines."""

import json
import logging
import os
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from threading import Lock

from dialogkit.chat.reply import Reply
from dialogkit.errors import DialogkitError
from dialogkit.scraping.text_files import Skipped, first_line, read_lines
from dialogkit.storage.workspace import check_folder_exists

_OPENING = re.compile(r'{\s*"time":\s*"[^"]*",\s*"line":')

logger = logging.getLogger(__name__)


class ChatLog:
    """The file is opened for each entry, so it can be moved away or deleted while the bot runs."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()
        self._lock = Lock()
        self._failing = False
        check_folder_exists(self.path)
        if self.path.is_file():
            _check_is_log(self.path)
        self._append(b"")

    def add(self, line: str, reply: Reply) -> None:
        """A log that cannot be written is reported, and never costs the user the reply."""
        entry = {
            "time": datetime.now(UTC).isoformat(timespec="seconds"),
            "line": line,
            "reply": reply.text,
            "kind": reply.kind,
            "score": round(reply.score, 3),
            "question": reply.question,
            "suggestions": reply.suggestions,
        }
        with self._lock:
            try:
                self._append(json.dumps(entry).encode() + b"\n")
                self._failing = False
            except OSError as error:
                if not self._failing:
                    logger.warning("%s cannot be written (%s), so replies go unlogged.", self.path, error)
                self._failing = True

    def _append(self, data: bytes) -> None:
        # People type addresses and order numbers, so only the owner may read a new log.
        with open(
            self.path, "ab", buffering=0, opener=lambda path, flags: os.open(path, flags, 0o600)
        ) as file:
            file.write(data)


def declined_lines(path: Path) -> Iterator[tuple[str, float]]:
    """The lines that got the fallback, with their scores. An entry that a crash cut short is skipped."""
    _check_is_log(path)
    skipped = Skipped()
    for number, text in read_lines(path):
        try:
            entry = json.loads(text)
            if entry["kind"] == "fallback":
                yield entry["line"].encode(errors="replace").decode(), float(entry["score"])
        except ValueError, KeyError, TypeError, AttributeError, RecursionError:
            skipped.add(path, number, "it is no whole entry of a chat log.")


def _check_is_log(path: Path) -> None:
    if not _OPENING.match(start := first_line(path)) and start:
        raise DialogkitError(f"{path} is not a chat log. Name a file that only --log writes to.")
