"""Overrides in Hydra's grammar → the settings of each job."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import islice, product
from pathlib import Path
from typing import Any, TypeAlias

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, IntervalSweep, Override
from hydra.errors import HydraException

from daframe import registry
from daframe.config.request import Verbatim
from daframe.errors import DaframeError

#: Keys with the text of one value each, and keys with the texts of all the values to sweep over.
Settings: TypeAlias = dict[str, str]
Choices: TypeAlias = dict[str, list[str]]

MAX_JOBS = 100_000
#: Asking whether a much longer name exists is an error on most file systems.
MAX_FILE_NAME = 250
_OVERRIDE = re.compile(r"(?P<prefix>\+{0,2}|~)(?P<key>[\w./@-]+)(=(?P<text>.*))?", re.DOTALL)


def split(lines: Iterable[str]) -> tuple[Settings, list[str]]:
    """daframe's keys with their unparsed text, and the lines for Hydra itself. A `+` changes nothing; `~` sets null."""
    settings, hydra = {}, []
    for line in lines:
        match = _OVERRIDE.fullmatch(line)
        if not match or (match["text"] is None and match["prefix"] != "~"):
            raise DaframeError(f"{line!r} is not of the form KEY=VALUE. See `daframe --help`.")
        if match["key"] in ("hydra.run.dir", "hydra.sweep.dir", "hydra.sweep.subdir", "hydra.job.chdir"):
            raise DaframeError(f"{match['key']} has no effect: daframe makes the run folders, below output_dir.")
        if re.fullmatch(r"hydra(/\w+|\.(launcher|sweeper)\.\w+)", match["key"]):
            hydra.append(line.lstrip("+"))  # With a `+`, Hydra would accept a mistyped key.
        elif re.match(r"hydra[./]", match["key"]):
            hydra.append(line)
        else:
            settings[match["key"]] = "null" if match["prefix"] == "~" else match["text"]
    return settings, hydra


def words(line: str) -> list[str]:
    """The overrides in one string. A space within a value, as in `range(0, 5)`, separates none."""
    return [word for word in re.split(r"\s+(?=~[\w.]+|\+*[\w./@-]+=)", line.strip()) if word]


def value_of(text: str) -> Any:
    """The value of one element. Text that the grammar rejects, such as `données(1).csv`, is that text."""
    parsed = None if isinstance(text, Verbatim) else _parse(text)
    return str(text) if parsed is None or parsed.is_sweep_override() else parsed.value()


def text_of(value: Any) -> str:
    return Verbatim(value) if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def is_sweep(text: str) -> bool:
    parsed = None if isinstance(text, Verbatim) else _parse(text)
    return parsed is not None and parsed.is_sweep_override()


def examples(key: str, text: str) -> list[str]:
    """The values of a sweep, or the ends of an interval."""
    interval = parsed.value() if (parsed := _parse(text)) else None
    return [str(interval.start), str(interval.end)] if isinstance(interval, IntervalSweep) else _elements(key, text)


def choices(settings: Settings) -> Choices:
    return {key: _elements(key, text) for key, text in settings.items()}


def expand(given: Choices, preset: Mapping[str, Any]) -> list[Settings]:
    """The jobs: the product of a preset's axes, narrowed by the given keys, and of the other given keys."""
    axes = [_alternatives(name, axis) for name, axis in preset.items()]
    others = {}
    for key in in_order(given):
        if any(key in row for axis in axes for row in axis):
            axes = [_narrow(axis, key, given[key]) if any(key in row for row in axis) else axis for axis in axes]
        else:
            others[key] = given[key]
    return _product([*axes, _grid({key: others[key] for key in given if key in others})])


def in_order(keys: Iterable[str]) -> list[str]:
    """The method and its parts, then the data, then the rest, and the seed last."""
    heads = ["method", *(kind for kind in registry.GROUPS if kind not in ("method", "dataset")), "dataset"]
    rank = {head: index for index, head in enumerate(heads)} | {"seed": len(heads) + 1}
    return sorted(dict.fromkeys(keys), key=lambda key: (rank.get(key.partition(".")[0], len(heads)), "." in key))


def _alternatives(name: str, axis: Any) -> list[Settings]:
    lines = [axis] if isinstance(axis, str) else axis
    if not isinstance(lines, list) or not all(isinstance(line, str) for line in lines):
        raise DaframeError(f"The preset's sweep.{name} must be a string of overrides, or a list of such strings.")
    parts = [split(words(line)) for line in lines]
    if any(hydra for _, hydra in parts):
        raise DaframeError(f"The preset's sweep.{name} can't set Hydra's own keys. Put them under `hydra:`.")
    return [row for settings, _ in parts for row in _grid(choices(settings))]


def _narrow(axis: list[Settings], key: str, texts: list[str]) -> list[Settings]:
    """For each value, the rows that have it; for a value that no row has, the rows with that value put in."""
    rows = [row for row in axis if key in row]
    # A row without a matcher is not among those that `matcher=X` asks for, but every row has a seed.
    silent = [] if key.partition(".")[0] in registry.GROUPS else [row for row in axis if key not in row]
    narrowed = []
    for text in texts:
        matching = [row for row in rows if value_of(row[key]) == value_of(text)]
        narrowed += [row | {key: text} for row in (*(matching or rows), *silent)]
    return narrowed


def _grid(given: Choices) -> list[Settings]:
    return _product([[{key: text} for text in texts] for key, texts in given.items()])


def _product(axes: Sequence[list[Settings]]) -> list[Settings]:
    rows = _limited(product(*axes))
    return [{key: text for part in parts for key, text in part.items()} for parts in rows]


def _limited(items: Iterable[Any]) -> list[Any]:
    kept = list(islice(items, MAX_JOBS + 1))
    if len(kept) > MAX_JOBS:
        raise DaframeError(f"A sweep can have at most {MAX_JOBS:,} jobs.")
    return kept


def _elements(key: str, text: str) -> list[str]:
    if isinstance(text, Verbatim):
        return [text]
    if "," in text and len(text) < MAX_FILE_NAME and Path(text).exists():
        return [Verbatim(text)]
    parsed = _parse(text)
    if parsed is None:
        if text.startswith(("[", "{", "'", '"')) or re.match(r"(range|choice|glob|sort|interval|tag)\(", text):
            raise DaframeError(f"{key}={text} can't be parsed. Put text within brackets in quotes: ['é.csv'].")
        values = text.split(",")
        # A comma with nothing beside it, as in `dataset.delimiter=,`, separates no values.
        return values if all(values) else [text]
    if not parsed.is_sweep_override():
        return [text]
    if not parsed.is_discrete_sweep():
        raise DaframeError(f"{key}={text} has no list of values. Use commas or range(), or add experiment=optuna.")
    if isinstance(pattern := parsed.value(), Glob):
        found = pattern.filter([plugin.name for plugin in registry.plugins(key)])
    else:
        found = _limited(parsed.sweep_string_iterator())
    if not found:
        raise DaframeError(f"{key}={text} has no values.")
    return found


@cache
def _parse(text: str) -> Override | None:
    if text.isspace():  # The grammar would strip a delimiter that is a space or a tab.
        return None
    try:
        return OverridesParser.create().parse_overrides([f"key={text}"])[0]
    except HydraException:
        return None
