"""The checks of encoders."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import sparse

from daframe.arrays import dense, distinct_rows
from daframe.encoders import Values
from daframe.testing.subject import Subject, close, require

TEXTS = (
    "The kettle boils fast, and I love it!",
    "It broke after a week.",
    "A slow film with a fine ending, which I would gladly watch again with the whole family.",
    "Not worth the money",
    "The plot is thin and the acting is worse.",
    "Works well",
)
UNUSUAL_TEXTS = (None, "", "  ", "这个水壶很好用", "बहुत अच्छा 🙂", "again and " * 5000)


def _columns(subject: Subject) -> Iterator[tuple[str, Values, Values]]:
    """For each kind that the encoder takes: ordinary values, and unusual ones."""
    from PIL import Image

    takes = getattr(subject.plugin.cls, "takes", ())
    require(takes and set(takes) <= {"text", "image"}, '`takes` must be a tuple of "text", "image" or both.')
    if "text" in takes:
        yield "text", TEXTS, UNUSUAL_TEXTS
    if "image" in takes:
        with TemporaryDirectory() as folder:
            rng = np.random.default_rng(0)
            paths = [str(Path(folder, f"{index}.png")) for index in range(6)]
            for index, path in enumerate(paths):
                Image.fromarray(rng.integers(0, 40 * (index + 1), (20 + index, 30, 3), dtype=np.uint8)).save(path)
            damaged = Path(folder, "damaged.png")
            damaged.write_bytes(Path(paths[0]).read_bytes()[:200])
            yield "image", paths, [None, str(damaged), str(Path(folder, "absent.png"))]


def encodes_each_value(subject: Subject) -> None:
    """Each value gets a finite row, which tells it from others, repeats, and doesn't depend on its batch."""
    for kind, values, _ in _columns(subject):
        encoder = subject.build()
        require(encoder.fit(values, kind) is encoder, "`fit` must return the encoder.")
        rows = encoder.transform(values)
        is_matrix = isinstance(rows, np.ndarray) or (sparse.issparse(rows) and rows.format == "csr")
        require(is_matrix and rows.ndim == 2, "`transform` must return a 2-d array or a CSR matrix.")
        require(rows.shape[0] == len(values), f"{len(values)} values gave {rows.shape[0]} rows.")
        require(np.isfinite(dense(rows)).all(), f"The rows of ordinary values of the kind {kind} must be finite.")
        require(len(distinct_rows(rows)[0]) > 1, f"All values of the kind {kind} got the same row.")
        alone = np.vstack([dense(encoder.transform([value])) for value in values])
        require(close(alone, dense(rows)), "A value's row must not depend on the other values. Learn only in `fit`.")
        again = subject.build().fit(values, kind).transform(values)
        require(close(dense(again), dense(rows)), "Two fits on the same values differ.")
        require(isinstance(encoder.describe(), str), "`describe` must return a string.")


def takes_unusual_values(subject: Subject) -> None:
    """Empty, long and foreign texts get finite rows; absent and damaged images get rows of NaN."""
    for kind, values, unusual in _columns(subject):
        column = [*unusual, *values]
        rows = dense(subject.build().fit(column, kind).transform(column))
        require(len(rows) == len(column), "Every value must keep its row, even None.")
        if kind == "image":
            require(np.isnan(rows[: len(unusual)]).all(), "An absent or damaged image must get a row of NaN.")
            rows = rows[len(unusual) :]
        require(np.isfinite(rows).all(), "Only an image that can't be read may get a row that isn't finite.")
