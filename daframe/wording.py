"""Names and counts as they stand in messages and findings."""

from collections.abc import Iterable

MAX_NAMED = 4
MAX_LISTED = 12
MAX_QUOTED_CHARACTERS = 40


def named(items: Iterable[object], limit: int = MAX_NAMED) -> str:
    """As in "a, b and c", or "a, b and 7 more", for a sentence."""
    words = list(map(str, items))
    if len(words) > limit:
        words[limit - 1 :] = [f"{len(words) - limit + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def listed(names: Iterable[object]) -> str:
    """The first few of many names exactly as they are, with any odd spaces showing, for an error."""
    names = list(names)
    more = f" and {len(names) - MAX_LISTED:,} more" if len(names) > MAX_LISTED else ""
    return ", ".join(map(repr, names[:MAX_LISTED])) + more


def counted(count: int, noun: str) -> str:
    """As in "1 row" or "2,000 rows"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def quoted(name: object) -> str:
    text = str(name)
    return f"'{text[: MAX_QUOTED_CHARACTERS - 1]}…'" if len(text) > MAX_QUOTED_CHARACTERS else f"'{text}'"


def column_name(name: object, first: bool = False) -> str:
    """The columns of a file without a header are named by position, and a bare number would read as a value."""
    return f"{'Column' if first else 'column'} {name}" if str(name).isdecimal() else quoted(name)


def printable(text: object) -> str:
    """Text on one line, without the control characters that a terminal would obey."""
    return "".join(character if character.isprintable() else " " for character in str(text))
