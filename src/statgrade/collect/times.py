"""Reads a time as an LMS writes it, in the site's own language."""

import re
from collections import defaultdict
from contextlib import suppress
from datetime import datetime, timezone
from functools import cache

_Names = dict[str, set[tuple[str, int]]]
_LANGUAGES = """en de fr es it pt nl ca gl eu da sv nb nn fi is et lv lt pl cs sk sl hr sr sr_Latn
    hu ro bg el tr ru uk he ar id ms cy"""
_NUMERIC = re.compile(r"(?<![\d:./-])(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d)\b")
_CLOCK = re.compile(r"(?<![\d.])(\d\d?)(?:[:.]| ?h ?|時 ?)(\d\d)(?::(\d\d))?(?![\d.]\d|\d)")
_AFTERNOON = re.compile(r"\bp\.? ?m\b|\bμ\.?μ\b|\bم\b|下午|晚上|午後|오후")
_MORNING = re.compile(r"\ba\.? ?m\b\.?$|\bπ\.?μ\b|\bص\b|上午|午前|오전")


def parse_time(text: str) -> datetime | None:
    """Parse a time, with any zone. Return None if it is incomplete or its day is ambiguous."""
    text = " ".join(text.split())
    if numeric := _NUMERIC.search(text):
        first, mark, second, year = numeric.groups()
        day, month = int(first), int(second)
        if mark != ".":  # only dots say that the day comes first
            if day != month and max(day, month) <= 12:
                return None
            day, month = max(day, month), min(day, month)
        year = year if len(year) == 4 else f"20{year}"
        text = text.replace(numeric[0], f"{year}-{month:02}-{day:02}")
    return _in_english(text) or _in_any_language(text.casefold())


def _in_english(text: str) -> datetime | None:
    from dateutil import parser, tz

    zone = re.search(r" ([A-Za-z_]+/[\w/+-]+)$", text)
    text = text[: zone.start()] if zone else text
    try:
        # What the text leaves out is taken from the default, so two defaults show any gap.
        time, again = (parser.parse(text, default=datetime(2000 + n, n, n)) for n in (1, 3))
    except (ValueError, OverflowError):
        return None
    if time != again:
        return None
    time = time.replace(tzinfo=tz.gettz(zone[1])) if zone else time
    return time.astimezone(timezone.utc) if time.tzinfo else time


@cache
def _calendar_words() -> tuple[_Names, _Names]:
    """The names of months, and those of weekdays, each with its languages and numbers."""
    from babel import Locale

    months: _Names = defaultdict(set)
    weekdays: _Names = defaultdict(set)
    for language in _LANGUAGES.split():
        locale = Locale.parse(language)
        for words, names in ((months, locale.months), (weekdays, locale.days)):
            for context in ("format", "stand-alone"):
                for width in ("wide", "abbreviated"):
                    for number, name in names[context][width].items():
                        word = max(_words(name.casefold()), key=len, default="")
                        words[word].add((language, number))
    return dict(months), dict(weekdays)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", text)


def _in_any_language(text: str) -> datetime | None:
    clock = next(reversed(list(_CLOCK.finditer(text))), None)
    if clock is None:
        return None
    hour, date = int(clock[1]), f"{text[: clock.start()]} {text[clock.end() :]}"
    if _AFTERNOON.search(date) or _MORNING.search(date.strip()):
        hour = hour % 12 + (12 if _AFTERNOON.search(date) else 0)
    days = _days(date)
    with suppress(ValueError):
        (day,) = days
        return day.replace(hour=hour, minute=int(clock[2]), second=int(clock[3] or 0))
    return None


def _days(text: str) -> set[datetime]:
    """The days that the text could mean. `listopad` is October in one language, November in two."""
    numbers = re.findall(r"\d+", text)
    if len(numbers) == 3 and len(numbers[0]) == 4:  # as in Chinese, Japanese and Korean
        with suppress(ValueError):
            return {datetime(int(numbers[0]), int(numbers[1]), int(numbers[2]))}
    if sorted(map(len, numbers)) not in ([1, 4], [2, 4]):
        return set()
    day, year = map(int, sorted(numbers, key=len))
    months, weekdays = _calendar_words()
    words = _words(text)
    possible, confirmed = set(), set()
    for place, word in enumerate(words):
        others = words[:place] + words[place + 1 :]
        named = {pair for other in others for pair in weekdays.get(other, ())}
        for language, month in months.get(word, ()):
            with suppress(ValueError):
                date = datetime(year, month, day)
                possible.add(date)
                if (language, date.weekday()) in named:
                    confirmed.add(date)
    return confirmed or possible
