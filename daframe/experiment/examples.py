"""The user's own texts and images for the report: the words that shifted, and rows worth a look."""

import base64
from collections.abc import Iterator
from io import BytesIO

import numpy as np
import pandas as pd
from sklearn.metrics import pairwise_distances_argmin_min

from daframe.arrays import Array, sample_indices, sample_rows
from daframe.diagnostics.words import shifted_words
from daframe.encoders.images import open_image
from daframe.experiment.context import Run
from daframe.experiment.encoded import encoded_columns, short_name

EXAMPLES = 6
MAX_COMPARED_ROWS = 2000
EXCERPT_CHARACTERS = 300
THUMBNAIL_SIDE = 128
WORDS_NAMED = 5


def evaluate(run: Run) -> None:
    """Add the tables `examples` (group, column, row, remark, text, thumbnail) and `words`, and the text `words`."""
    if not (kinds := encoded_columns(run)):
        return
    rows = {"source": run.predictor.conform(run.data.X), "target": run.predictor.conform(run.data.X_target)}
    kept = {"source": run.task.source_rows, "target": run.task.target_rows}
    records = []
    for group, domain, index, remark in (*_landmarks(run), *_of_target(run)):
        number = 1 + (index if (positions := kept[domain]) is None else positions[index])
        for column, kind in kinds.items():
            if isinstance(value := rows[domain][column].iloc[index], str):
                shown = (_excerpt(value), "") if kind == "text" else (short_name(value), _thumbnail(value))
                records.append((group, column, f"{domain} row {number}", remark, *shown))
    columns = ["group", "column", "row", "remark", "text", "thumbnail"]
    run.result.tables["examples"] = pd.DataFrame(records, columns=columns)
    if texts := [column for column, kind in kinds.items() if kind == "text"]:
        _words(run, rows["source"][texts], rows["target"][texts])


def _landmarks(run: Run) -> Iterator[tuple[str, str, int, str]]:
    tables = run.result.tables
    if "landmark_rows" in tables:
        for (domain, index), votes in zip(
            tables["landmark_rows"].to_numpy(), tables["landmarks"]["votes"], strict=True
        ):
            yield "landmarks", domain, int(index), f"votes {votes}"


def _of_target(run: Run) -> Iterator[tuple[str, str, int, str]]:
    predictions, classes = run.predictions, run.task.classes
    confidence = run.probabilities[np.arange(len(predictions)), run.predicted]
    by_confidence = np.argsort(confidence, kind="stable")
    surest_of_class = {run.predicted[index]: index for index in by_confidence}
    groups = {
        "surest": [surest_of_class[k] for k in sorted(surest_of_class)][: 2 * EXAMPLES],
        "unsure": by_confidence[predictions["unsure"].to_numpy(bool)[by_confidence]][:EXAMPLES],
        "unfamiliar": _farthest_from_source(run),
    }
    for group, indices in groups.items():
        for index in indices:
            yield group, "target", index, f"{classes[run.predicted[index]]}, {confidence[index]:.0%}"


def _farthest_from_source(run: Run) -> Array:
    task = run.task
    assert task.X_target is not None
    compared = sample_indices(task.X_target.shape[0], MAX_COMPARED_ROWS, task.seed)
    source = sample_rows(task.X, MAX_COMPARED_ROWS, task.seed)
    distances = pairwise_distances_argmin_min(task.X_target[compared], source)[1]
    return compared[np.argsort(-distances, kind="stable")[:EXAMPLES]]


def _words(run: Run, source: pd.DataFrame, target: pd.DataFrame) -> None:
    found = [
        shifted_words(source[column].tolist(), target[column].tolist(), run.task.seed).assign(column=column)
        for column in source
    ]
    run.result.tables["words"] = table = pd.concat(found, ignore_index=True)
    sentences = [
        f"Words typical of the {domain}'s {column!r}: {', '.join(own['word'][:WORDS_NAMED])}."
        for (column, domain), own in table.groupby(["column", "typical_of"], sort=False)
    ]
    run.result.texts["words"] = " ".join(sentences) or "No word is used more in one domain than chance explains."


def _excerpt(text: str) -> str:
    text = text.encode(errors="replace").decode()  # Half of a surrogate pair can't be written to a file.
    return text if len(text) <= EXCERPT_CHARACTERS else text[: EXCERPT_CHARACTERS - 1] + "…"


def _thumbnail(path: str) -> str:
    """A small JPEG in base64. It is kept in the result, so that the report can be drawn again without the files."""
    if (image := open_image(path, at_least=THUMBNAIL_SIDE)) is None:
        return ""
    image.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    image.info.clear()
    image.save(content := BytesIO(), "JPEG")
    return base64.b64encode(content.getvalue()).decode()
