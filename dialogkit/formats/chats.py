"""Chats as messengers export them. A long pause starts a scene, and notices and media are left out."""

import re
from collections.abc import Iterable, Iterator
from html import unescape
from pathlib import Path
from typing import Any

from dialogkit.errors import DialogkitError
from dialogkit.formats.archives import members
from dialogkit.formats.conversations import Conversation
from dialogkit.formats.sheets import as_text
from dialogkit.scraping.chat_logs import Message, is_chat_log, log_messages, scenes
from dialogkit.scraping.clock import read_moment
from dialogkit.scraping.decoding import decode
from dialogkit.scraping.text_files import raw_lines

MAX_PAGE_BYTES = 25_000_000

_TEXT_FILE = re.compile(r"/[^/.][^/]*\.txt$")
# Discord's types of message that a person wrote, as DiscordChatExporter names and the API numbers them.
_WRITTEN_ON_DISCORD = ("Default", "Reply", "0", "19", "")
_TELEGRAM_ITSELF = 777000  # the id of the chat in which the app sends its notices
_WRITTEN_ON_SLACK = ("", "thread_broadcast", "file_share", "me_message")


def read_chat_text(path: Path) -> Iterator[Conversation]:
    return _conversations(log_messages(raw_lines(path)))


def read_chat_archive(path: Path) -> Iterator[Conversation]:
    """WhatsApp packs a chat's text with its media."""
    for _, content in members(path, _TEXT_FILE):
        lines = re.split(r"\r\n?|\n", decode(content))
        if is_chat_log(lines):
            return _conversations(log_messages(lines))
    raise DialogkitError(f"{path} is an archive. Unpack it, and import what it holds.")


def is_telegram_page(start: str) -> bool:
    return 'class="history"' in start and 'class="message ' in start


def read_telegram_page(path: Path) -> Iterator[Conversation]:
    from bs4 import BeautifulSoup  # slow to import

    if path.stat().st_size > MAX_PAGE_BYTES:
        raise DialogkitError(f"{path} has over {MAX_PAGE_BYTES:,} bytes. Export the chat as JSON.")
    messages, sender = [], ""
    page = BeautifulSoup(decode(path.read_bytes()), "lxml")
    for number, body in enumerate(page.select("div.message.default > div.body"), 1):
        name, text, date = (body.find(class_=kind, recursive=False) for kind in ("from_name", "text", "date"))
        if name:  # a run of messages is named once
            sender = next(name.stripped_strings, "").partition(" via @")[0]
        if text and sender:
            for line_break in text.find_all("br"):
                line_break.replace_with("\n")
            moment = read_moment(str(date.get("title")).partition(" UTC")[0]) if date else None
            messages.append(Message(sender, text.get_text().strip(), number, moment))
    return _conversations(message for message in messages if message.text)


def read_chat_json(whole: Any) -> Iterator[Conversation] | None:
    """An export by Telegram, Discord, Messenger or Slack. None for any other JSON."""
    if isinstance(whole, list):
        if _at(_first(whole), "type") == "message" and _at(_first(whole), "ts"):
            return _conversations(_slack(whole))
        return _conversations(_discord(whole)) if _is_discord(whole) else None
    if not isinstance(whole, dict):
        return None
    if _is_discord(whole.get("messages")):
        return _conversations(_discord(whole["messages"]), title=as_text(_at(whole, "channel", "name")))
    if "participants" in whole and _at(_first(whole.get("messages")), "timestamp_ms"):
        return _conversations(_messenger(whole["messages"]), title=as_text(whole.get("title")))
    if _is_telegram(whole):
        return _conversations(_telegram(whole["messages"]), title=as_text(whole.get("name")))
    lists = (_at(whole, key, "list") for key in ("chats", "left_chats"))
    chats = [chat for listed in lists if isinstance(listed, list) for chat in listed if _is_telegram(chat)]
    return _account(chats) if chats else None


def _account(chats: list[dict[str, Any]]) -> Iterator[Conversation]:
    """The owner's private notes and the app's login codes are no dialog."""
    for chat in chats:
        if (
            chat.get("type") not in ("saved_messages", "verification_codes")
            and chat.get("id") != _TELEGRAM_ITSELF
        ):
            yield from _conversations(
                _telegram(chat["messages"]), as_text(chat.get("name") or chat.get("id"))
            )


def _is_discord(messages: Any) -> bool:
    first = _first(messages)
    return isinstance(_at(first, "author"), dict) and isinstance(_at(first, "content"), str)


def _is_telegram(chat: Any) -> bool:
    first = _first(_at(chat, "messages"))
    return _at(first, "type") in ("message", "service") and _at(first, "date") is not None


def _telegram(messages: list[Any]) -> Iterator[Message]:
    """A forwarded message is not its sender's own."""
    for number, item in enumerate(messages, 1):
        if isinstance(item, dict) and item.get("type") != "service" and "forwarded_from" not in item:
            parts = item["text"] if isinstance(item.get("text"), list) else [item.get("text")]
            pieces = (part.get("text") if isinstance(part, dict) else part for part in parts)
            text = "".join(piece for piece in pieces if isinstance(piece, str)).strip()
            sender = as_text(item.get("from") or item.get("from_id"))  # a deleted account has no name
            if text and sender:
                yield Message(sender, text, number, read_moment(as_text(item.get("date"))))


def _discord(messages: list[Any]) -> Iterator[Message]:
    for number, item in enumerate(messages, 1):
        names = (as_text(_at(item, "author", key)) for key in ("nickname", "global_name", "name", "username"))
        sender, text = next(filter(None, names), ""), as_text(_at(item, "content"))
        if text and sender and as_text(item.get("type")) in _WRITTEN_ON_DISCORD:
            yield Message(sender, text, number, read_moment(as_text(item.get("timestamp"))))


def _messenger(messages: list[Any]) -> Iterator[Message]:
    """The newest comes first in the file."""
    for number, item in reversed(list(enumerate(messages, 1))):
        sender, text, time = (as_text(_at(item, key)) for key in ("sender_name", "content", "timestamp_ms"))
        if text and sender and _at(item, "call_duration") is None:
            yield Message(sender, text, number, read_moment(time))


def _slack(messages: list[Any]) -> Iterator[Message]:
    names = {
        as_text(_at(item, "user")): _at(item, "user_profile", "real_name")
        for item in messages
        if _at(item, "user_profile")
    }
    for number, item in enumerate(messages, 1):
        user, text, time, kind = (as_text(_at(item, key)) for key in ("user", "text", "ts", "subtype"))
        if text and user and kind in _WRITTEN_ON_SLACK:
            yield Message(as_text(names.get(user)) or user, unescape(text), number, read_moment(time))


def _first(items: Any) -> Any:
    return items[0] if isinstance(items, list) and items else None


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _conversations(messages: Iterable[Message], script: str = "", title: str = "") -> Iterator[Conversation]:
    for scene in scenes(messages):
        turns = [(message.sender, message.text, message.line, 0) for message in scene]
        yield Conversation(turns, script=script, title=title)
