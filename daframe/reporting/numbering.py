"""Columns without names, written so that a reader can find them in the file."""

import re

from daframe.experiment.result import Result

_MENTION = re.compile(r"\b[Cc]olumn (\d+)\b")


def ordinal(number: int) -> str:
    suffix = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix}"


def with_places(result: Result, text: str) -> str:
    """The text with "column 4" as "column 4 (5th from left)", if the columns have only numbers, from 0."""
    if "columns/positional" not in result.texts:
        return text
    return _MENTION.sub(lambda found: f"{found[0]} ({ordinal(int(found[1]) + 1)} from left)", text)


def column_label(result: Result, name: object) -> str:
    """A column's name in a table or above a plot."""
    return with_places(result, f"column {name}") if str(name).isdecimal() else str(name)
