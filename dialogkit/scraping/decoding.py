"""The one place where bytes become text."""

from bs4.dammit import UnicodeDammit


def decode(data: bytes) -> str:
    """Follow a byte-order mark; else read UTF-8 or, where the bytes are not that, Windows-1252."""
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
