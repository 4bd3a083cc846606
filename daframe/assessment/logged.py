"""Files of a model's logged probabilities → its output, and the domains' other columns."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

from daframe.arrays import Array
from daframe.datasets import Domains, classes
from daframe.datasets.readers import Content, Options, read
from daframe.errors import DaframeError
from daframe.experiment import decisions
from daframe.experiment.assessed import ModelOutput, Output
from daframe.experiment.positive import positive_index
from daframe.methods.labels import encode, encode_as
from daframe.preparation import cells
from daframe.preparation.columns import decimal_mark
from daframe.preparation.frames import by_position, renamed
from daframe.task import NO_LABEL
from daframe.wording import listed, named, quoted

#: The keys of `dataset=files` that say how a file is written.
READING = ("delimiter", "encoding", "sheet")
#: Probabilities that were rounded to two decimals miss a sum of 1 by at most this much for each class.
ROUNDING = 0.0051
#: The chance that a column which says nothing is taken to rise with one class.
SIGNIFICANCE = 0.01


def load(config: dict[str, Any]) -> tuple[Domains, ModelOutput]:
    """Read `dataset.source` and `dataset.target`. A single column's class becomes `decision.positive`, if unset."""
    settings = config["dataset"]
    files = _read(settings)
    own = _own_columns(settings, files[0])
    label, prediction, columns = own["label"][0], next(iter(own["prediction"]), None), own["probability"]
    notes = [note for file in files for note in file.notes]
    files = [_with_output(file, columns, own["prediction"], settings.get("decimal"), notes) for file in files]

    written = [file.rows.get(name) for name in (label, prediction) for file in files]
    y, y_target, *logged = classes.to_classes(written, None, None, ())
    assert y is not None
    names = encode(classes.compact(y[~pd.isna(y)]))[0] if pd.notna(y).any() else y[:0]
    if len(names) < 2:
        raise DaframeError(f"The label {label!r} needs two classes or more in {files[0].name}; it has {len(names)}.")
    positive = positive_index(config, names)
    values = [file.rows[columns].to_numpy(float) for file in files]
    if len(columns) == 1:
        owner = _class_of_column(columns[0], values[0][:, 0], encode_as(y, names), names, positive, notes)
        if config["decision"].get("positive") is None:
            config["decision"]["positive"] = names.tolist()[owner]
        values = [np.where(np.arange(2) == owner, column, 1 - column) for column in values]
    else:
        order = _order_of_columns(columns, names, notes)
        values = [_summing_to_one(each[:, order], file.name) for each, file in zip(values, files, strict=True)]

    costs = decisions.read(config, names)[1]
    reference, target = (
        Output(_predicted(probabilities, costs, given, names, file.name), probabilities)
        for probabilities, given, file in zip(values, logged, files, strict=True)
    )
    not_features = [name for found in own.values() for name in found]
    X, X_target = (file.rows.drop(columns=not_features, errors="ignore") for file in files)
    if lacking := [name for name in X if name not in X_target]:
        notes.append(f"{files[1].name} lacks these columns, so they are not compared: {listed(lacking)}.")
    shared = [name for name in X if name in X_target]
    y_target = classes.compare(names, y_target, "target", notes)
    data = Domains(X[shared], y, X_target[shared], y_target, notes=notes)
    return data, ModelOutput("logged probabilities", names, reference, target)


def _read(settings: Mapping[str, Any]) -> list[Content]:
    """Both tables, with the reference's names for the columns that they share."""
    options = Options(
        settings["label"], **{key: settings[key] for key in READING if key in settings}, names=(settings["label"],)
    )
    reference = _table(settings["source"], options)
    names = list(reference.rows.columns)
    new = _table(
        settings["target"], replace(options, names=tuple(names), header=False if reference.positional else None)
    )
    rows = new.rows
    if reference.positional:
        label = cells.locate(settings["label"], names, f"label column of {reference.name}:")
        rows = by_position(rows, [names, [name for name in names if name != label]])
    found = cells.match_all(names, rows.columns)
    return [reference, replace(new, rows=renamed(rows, found, new.name))]


def _table(path: str, options: Options) -> Content:
    content = read(path, options)
    if not isinstance(content.rows, pd.DataFrame):
        raise DaframeError(f"{content.name} is a matrix, and logged probabilities must be columns of a table.")
    return content


def _own_columns(settings: Mapping[str, Any], reference: Content) -> dict[str, list[str]]:
    """The columns that each setting names: by name or position, or several by commas or a pattern with *."""
    columns = list(reference.rows.columns)

    def find(spec: str, key: str) -> list[str]:
        if cells.match(spec, columns) is None:
            if "," in spec:
                return [name for part in spec.split(",") for name in find(part, key)]
            if matching := [name for name in columns if "*" in spec and fnmatchcase(name, spec)]:
                return matching
        return [cells.locate(spec, columns, f"{key} column of {reference.name}:")]

    own = {
        key: [name for spec in settings.get(key) or () for name in find(spec, key)] for key in ("probability", "drop")
    }
    for key in ("label", "prediction"):
        spec = settings.get(key)
        own[key] = [] if spec is None else [cells.locate(spec, columns, f"{key} column of {reference.name}:")]
    roles = [name for key in ("label", "probability", "prediction") for name in own[key]]
    if len(set(roles)) < len(roles):
        raise DaframeError(f"The label, probabilities and prediction must be different columns, not {listed(roles)}.")
    return own


def _with_output(
    file: Content, columns: list[str], prediction: list[str], decimal: str | None, notes: list[str]
) -> Content:
    """The rows that have their probabilities, with those as numbers."""
    if absent := [name for name in (*columns, *prediction) if name not in file.rows]:
        raise DaframeError(f"{file.name} lacks the model's output: it has no column {listed(absent)}.")
    written = [file.rows[name] for name in columns]
    mark = decimal_mark(written, cells.decimal_setting(decimal), file.name) or "."
    numbers = pd.DataFrame({column.name: _probabilities(column, mark, file.name) for column in written})
    complete = numbers.notna().all(axis=1).to_numpy()
    if not complete.any():
        raise DaframeError(f"No row of {file.name} has all of {listed(columns)}.")
    if not complete.all():
        notes.append(f"{np.sum(~complete):,} rows of {file.name} lack a probability and were left out.")
    rows = file.rows.reset_index(drop=True).assign(**dict(numbers.items()))
    return replace(file, rows=rows[complete].reset_index(drop=True))


def _probabilities(column: pd.Series, decimal: str, file: str) -> Array:
    try:
        values = cells.numbers(column, decimal)
    except ValueError as error:
        raise cells.bad_cell(
            file, column, error.args[0], "which is not a number. Mend it, or leave it empty."
        ) from None
    if len(wrong := values[(values < 0) | (values > 1)]):
        raise DaframeError(f"{file}: column {column.name!r} has {wrong[0]:g}, and a probability is from 0 to 1.")
    return values


def _named_class(column: str, names: Array) -> int | None:
    """The class that ends the column's name, as in probability_yes or p1; of several, the longest."""
    spellings = [cells.fold(cells.key(name)) for name in names.tolist()]

    def ends_with(name: str) -> bool:
        # A number may follow a letter, as in p1, and a word may not.
        boundary = "(?<![0-9])" if name[:1].isdigit() else "(?<![a-z0-9])"
        return re.search(rf"{boundary}{re.escape(name)}\W*$", cells.fold(column)) is not None

    ending = [k for k, name in enumerate(spellings) if ends_with(name)]
    # The name of a column without a header is only its position.
    return None if column.isdecimal() else max(ending, key=lambda k: len(spellings[k]), default=None)


def _class_of_column(column: str, values: Array, y: Array, names: Array, positive: int | None, notes: list[str]) -> int:
    """Of two classes, the one that the column clearly rises with; or else the one that it names, or the positive."""
    if len(names) != 2:
        raise DaframeError(
            f"The label has {len(names)} classes, {listed(names.tolist())}, so --probability must name a column for "
            "each: separate them by commas, or give a pattern such as 'probability_*'."
        )
    first, second = values[y == 0], values[y == 1]
    test, owner = mannwhitneyu(second, first), _named_class(column, names)
    if test.pvalue < SIGNIFICANCE:
        owner = int(test.statistic > len(first) * len(second) / 2)
        reason = ", as it is higher for that class's labelled rows"
    else:
        assert positive is not None  # Two classes have one.
        owner = positive if owner is None else owner
        reason = "; the labels neither confirm nor contradict that"
    notes.append(f"{quoted(column)} is read as the probability of the class {quoted(names[owner])}{reason}.")
    return owner


def _order_of_columns(columns: Sequence[str], names: Array, notes: list[str]) -> Array:
    """For each class, the index of its column: by their names or, if those don't say, as given."""
    if len(columns) != len(names):
        raise DaframeError(
            f"There are {len(columns)} columns of probabilities, {listed(columns)}, but the label has {len(names)} "
            f"classes, {listed(names.tolist())}."
        )
    owners = [_named_class(column, names) for column in columns]
    if set(owners) == set(range(len(names))):
        return np.argsort(np.array(owners))
    pairs = named(f"{quoted(column)} for {quoted(name)}" for column, name in zip(columns, names, strict=True))
    notes.append(f"The probabilities are read in the sorted order of the classes: {pairs}.")
    return np.arange(len(names))


def _summing_to_one(probabilities: Array, file: str) -> Array:
    sums = probabilities.sum(axis=1, keepdims=True)
    if (wrong := (np.abs(sums - 1) > ROUNDING * probabilities.shape[1]) | (sums == 0)).any():
        raise DaframeError(f"{file}: the probabilities of a row sum to {sums[wrong][0]:.3g}, not to 1.")
    return probabilities / sums


def _predicted(probabilities: Array, costs: Array | None, logged: Array | None, names: Array, file: str) -> Array:
    if logged is None:
        return (probabilities if costs is None else probabilities * costs).argmax(axis=1)
    predicted = encode_as(logged, names)
    if (strange := (predicted == NO_LABEL) | (predicted >= len(names))).any():
        found = "an empty cell" if (value := logged[strange][0]) is None else repr(value)
        raise DaframeError(f"{file}: the predictions have {found}, and the classes are {listed(names.tolist())}.")
    return predicted
