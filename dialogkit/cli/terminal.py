"""A conversation in the terminal."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from dialogkit.chat.bot import Bot
from dialogkit.chat.limits import MAX_LINE_CHARACTERS, MAX_TURNS
from dialogkit.chat.reply import Character, Reply
from dialogkit.cli.common import console, note, say, say_json
from dialogkit.cli.explanations import show_grounding, show_scores, show_source
from dialogkit.errors import DialogkitError
from dialogkit.text import printable

if TYPE_CHECKING:
    from dialogkit.chat.log import ChatLog

_HELP = "/again, /why, /alternatives, /reset, /save [FILE], /quit"


@dataclass
class Terminal:
    bot: Bot
    character: Character | None = None
    knowledge: list[str] = field(default_factory=list)
    as_json: bool = False
    log: ChatLog | None = None
    history: list[str] = field(default_factory=list)
    last_reply: Reply | None = None
    rejected: list[str] = field(default_factory=list)  # the replies to the last line that /again replaced

    def run(self) -> None:
        with suppress(KeyboardInterrupt, EOFError):
            if sys.stdin.isatty():
                self._converse()
            else:
                self._answer_piped_lines()

    def _answer_piped_lines(self) -> None:
        """Piped lines are text, never commands, and each gets one reply."""
        for line in _piped_lines():
            reply = self._answer(line) if line else Reply(self.bot.fallback, 0.0)
            if self.as_json:
                _say_as_json(reply)
            else:
                sys.stdout.write(printable(" ".join(reply.text.split())) + "\n")
                sys.stdout.flush()  # a program may be waiting for it

    def _converse(self) -> None:
        commands: dict[str, Callable[[str], None]] = {
            "/again": self._again,
            "/why": self._why,
            "/alternatives": self._alternatives,
            "/reset": self._reset,
            "/save": self._save,
            "/help": lambda _: note(_HELP),
        }
        note(f"Say something. Commands: {_HELP}")
        for line in _typed_lines():
            command, _, argument = line.partition(" ")
            if command in ("/quit", "/exit"):
                return
            try:
                if command in commands:
                    commands[command](argument.strip())
                elif command.startswith("/"):
                    note(f"There is no {command}. Commands: {_HELP}")
                else:
                    self._show(self._answer(self._picked(line)))
            except (DialogkitError, OSError) as error:
                note(f"Error: {error}", "red")

    def _picked(self, line: str) -> str:
        """The suggested question that the user chose by its number, if they did."""
        offered = self.last_reply.suggestions if self.last_reply else ()
        picks = {str(number): question for number, question in enumerate(offered, 1)}
        if offered:
            picks["y"] = picks["yes"] = offered[0]
        return picks.get(line.lower().rstrip(".!)"), line)

    def _answer(self, line: str) -> Reply:
        reply = self._reply([*self.history[-MAX_TURNS:], line], avoid=[])
        self.history += [line, reply.text]
        self.rejected = []
        if self.log:
            self.log.add(line, reply)
        return reply

    def _reply(self, history: list[str], avoid: list[str]) -> Reply:
        self.last_reply = self.bot.reply(
            history, self.knowledge, character=self.character, alternatives=0, avoid=avoid
        )
        return self.last_reply

    def _show(self, reply: Reply) -> None:
        if self.as_json:
            _say_as_json(reply)
            return
        who = "fact" if reply.kind == "fact" else reply.speaker or "bot"
        console().print(printable(f"{who}> "), style="bold cyan", end="")
        say(reply.text)
        for number, question in enumerate(reply.suggestions, 1):
            say(f'  {number}. Did you mean "{question}"')
        if reply.suggestions:
            note("Type its number to ask it.")

    def _again(self, _: str) -> None:
        if not self.last_reply:
            note("There is no reply yet.")
            return
        self.rejected.append(self.history[-1])
        self.history[-1] = self._reply(self.history[:-1], self.rejected).text
        self._show(self.last_reply)

    def _why(self, _: str) -> None:
        if not self.last_reply:
            note("There is no reply to explain yet.")
            return
        screen = console(stderr=self.as_json)
        show_source(screen, self.bot, self.last_reply)
        if grounding := self.bot.grounding(self.history[:-1], self.knowledge, character=self.character):
            show_grounding(screen, grounding)

    def _alternatives(self, _: str) -> None:
        if not self.last_reply:
            note("There is no reply yet.")
            return
        reply = self.bot.reply(
            self.history[:-1], self.knowledge, character=self.character, avoid=self.rejected
        )
        show_scores(
            console(stderr=self.as_json),
            [(f"{other.speaker or other.kind}: {other.text}", other.score) for other in reply.alternatives],
        )

    def _reset(self, _: str) -> None:
        self.history, self.last_reply = [], None
        note("The conversation starts afresh.")

    def _save(self, name: str) -> None:
        unused = (path for number in count(1) if not (path := Path(f"chat-{number}.jsonl")).exists())
        path = Path(name.strip("\"'")).expanduser() if name else next(unused)
        if path.exists():
            raise DialogkitError(f"{path} exists. Give /save another name.")
        messages = [
            {"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(self.history)
        ]
        path.write_text(json.dumps({"messages": messages}, ensure_ascii=False) + "\n", encoding="utf-8")
        note(f"Saved {len(messages)} turns to {path}.")


def _say_as_json(reply: Reply) -> None:
    source = {
        "speaker": reply.speaker,
        "script": reply.script,
        "kind": reply.kind,
        "selector": reply.selector,
    }
    asked = {"question": reply.question, "suggestions": reply.suggestions}
    say_json({"reply": reply.text, "score": round(reply.score, 6)} | source | asked)


def _typed_lines() -> Iterator[str]:
    with suppress(ImportError):  # on Windows the console edits lines itself
        import readline  # noqa: F401
    try:
        while True:
            if line := _repaired(input("you> ")).strip():
                yield line
    except KeyboardInterrupt, EOFError:
        note("")


def _piped_lines() -> Iterator[str]:
    most = 4 * MAX_LINE_CHARACTERS + 4  # enough that the bot refuses a longer line
    while line := sys.stdin.buffer.readline(most):
        yield line.decode("utf-8-sig", "replace").strip()


def _repaired(line: str) -> str:
    """Deleting half of a character in a terminal leaves bytes that are not text."""
    return line.encode(errors="replace").decode()
