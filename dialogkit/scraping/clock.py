"""The time between two messages, in whichever way a phone or a program writes dates."""

import re
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache
from typing import NamedTuple

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_HALF_OF_DAY = r"(?:[^\W\d]{1,12}\.?(?:\s?[^\W\d]{1,2}\.?)?)"  # PM, p. m., nachm., 下午
DATE = r"\d{1,4}[-/.年]\s?(?:\d{1,2}|[^\W\d]{3,4})[-/.月]\s?\d{1,4}[.日]?"
TIME = rf"(?:{_HALF_OF_DAY}\s?)?\d{{1,2}}[:.h]\d\d(?:[:.]\d\d)?(?:\s?{_HALF_OF_DAY})?"

_NAMED_DATE = r"(?:\d\d? [A-Za-z]{3,9}|[A-Za-z]{3,9} \d\d?),? \d{4}"
_DATE = re.compile(rf"(?<![\d:])(?:{DATE}|{_NAMED_DATE})")
_CLOCK = re.compile(r"(?<!\d)(\d{1,2})[:.h](\d\d)(?:[:.](\d\d))?")
_PARTS = re.compile(r"\d+|[a-z]+")
_EPOCH = re.compile(r"(1\d{9})(?:\d{3})?(?:\.\d+)?")  # seconds or milliseconds
_SERIAL = re.compile(r"[345]\d{4}\.\d+")  # a spreadsheet's count of days, from 1982 to 2064
_NO_HALVES = ("at", "à", "às", "um", "kl", "klo", "h", "uhr", "utc")  # as in "klo 12.01"
_DAY = 86_400
_LONGEST = 60


class Moment(NamedTuple):
    days: tuple[int | None, ...]  # the date as day-month-year, month-day-year and year-month-day
    seconds: int  # on the clock's face
    half: str  # the words beside the time, such as "pm"; "" on a 24-hour clock


def read_moment(text: str) -> Moment | None:
    """None unless the text has both a date and a time of day."""
    if len(text) > _LONGEST:
        return None
    if epoch := _EPOCH.fullmatch(text):
        day, seconds = divmod(int(epoch[1]), _DAY)
        return Moment((day + date(1970, 1, 1).toordinal(),) * 3, seconds, "")
    if _SERIAL.fullmatch(text):
        day, seconds = divmod(round(float(text) * _DAY), _DAY)
        return Moment((day + date(1899, 12, 30).toordinal(),) * 3, seconds, "")
    if text[10:11] in ("T", " ") and text[13:14] == ":":
        with suppress(ValueError):
            exact = datetime.fromisoformat(text)
            return Moment((exact.toordinal(),) * 3, exact.hour * 3600 + exact.minute * 60 + exact.second, "")
    day_text = _DATE.search(text)
    rest = f"{text[: day_text.start()]} {text[day_text.end() :]}" if day_text else ""
    clock = _CLOCK.search(rest)
    if not day_text or not clock:
        return None
    half = "".join(word for word in re.findall(r"[^\W\d]+", rest.lower()) if word not in _NO_HALVES)
    hour, minute, second = (int(part or 0) for part in clock.groups())
    return Moment(_days(day_text[0]), hour * 3600 + minute * 60 + second, half)


@lru_cache(maxsize=64)
def _days(text: str) -> tuple[int | None, ...]:
    parts = [
        _MONTHS.index(part[:3]) + 1 if part[:3] in _MONTHS else part for part in _PARTS.findall(text.lower())
    ]
    days: list[int | None] = [None] * 3
    for order, places in enumerate(((2, 1, 0), (2, 0, 1), (0, 1, 2))):
        with suppress(ValueError, IndexError):
            year, month, day = (int(parts[place]) for place in places)
            days[order] = date(year + 2000 * (year < 100), month, day).toordinal()
    return tuple(days)


def seconds_between(first: Moment, second: Moment) -> int:
    """The shortest pause that any reading gives. A wrong order of day and month makes a night a month."""
    days = [b - a for a, b in zip(first.days, second.days, strict=True) if a and b] or [0]
    half_day = _DAY // 2
    if first.half == second.half == "" or max(first.seconds, second.seconds) >= half_day + 3600:
        clocks = [second.seconds - first.seconds]
    else:  # which half is the morning need not be known: only that two names are two halves
        face = second.seconds % half_day - first.seconds % half_day
        clocks = [face] if first.half == second.half else [face + half_day, face - half_day]
    return min((day * _DAY + clock for day in days for clock in clocks), key=abs)
