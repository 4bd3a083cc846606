"""Text in a run's description, which MLflow's interface reads as Markdown with HTML."""

import re
from collections.abc import Sequence

from daframe.wording import printable

#: MLflow cuts a tag's value here.
MAX_DESCRIPTION = 8000
#: What starts markup anywhere in a line, what the interface makes a link, a mention or an emoji of, and list marks.
_MARKUP = re.compile(r"[\\`*\[\]<>&|~#@]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?i:(?<=www)\.)|^[-+=]|^\d(?=\d*[.)] )")


def escape(text: object) -> str:
    """Text on one line that shows as it is written. The interface obeys backslashes before only some of the marks."""
    return _MARKUP.sub(lambda mark: f"&#{ord(mark[0])};", _one_line(text))


def code(command: str) -> str:
    """A block that can be copied. Unlike a fenced one, nothing in it can end it."""
    return f"    {_one_line(command)}"


def table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """The interface leaves no room between cells, so each but the last ends in spaces that it keeps."""
    head, *body = (f"| {'&nbsp;&nbsp; | '.join(map(escape, row))} |" for row in (headings, *rows))
    return "\n".join([head, "|---" * len(headings) + "|", *body])


def description(*blocks: str) -> str:
    """The blocks that aren't empty, as far as they fit."""
    text = "\n\n".join(filter(None, blocks))
    if len(text) <= MAX_DESCRIPTION:
        return text
    rest = "\n\nThe rest is under Artifacts."
    kept = text[: MAX_DESCRIPTION - len(rest)]
    return (kept.rpartition("\n")[0].rstrip() or kept.rpartition(" ")[0]) + rest


def failure(message: str) -> str:
    """The description of a run that failed."""
    return description("**This run failed, so it has no metrics.**", *map(escape, message.splitlines()))


def _one_line(text: object) -> str:
    return printable(text).strip()
