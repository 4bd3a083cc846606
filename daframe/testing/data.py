"""The checks of datasets and divergences."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.base import clone

from daframe.arrays import dense
from daframe.datasets import Domains
from daframe.datasets.files import Files
from daframe.methods.inputs import stack_raw
from daframe.testing.subject import Subject, blobs, require


def _load(subject: Subject) -> Domains:
    if subject.plugin.cls is not Files or subject.settings:
        return subject.build().load(0)
    # This one has no data of its own.
    data = blobs()
    with TemporaryDirectory() as folder:
        source, target = (str(Path(folder, name)) for name in ("source.csv", "target.csv"))
        pd.DataFrame(data.X, columns=list("abcd")).assign(label=data.y).to_csv(source, index=False)
        pd.DataFrame(data.X_target, columns=list("abcd")).to_csv(target, index=False)
        return Files(source=source, target=target, label="label").load(0)


def domains_fit_together(subject: Subject) -> None:
    """`load` gives labelled source rows and target rows that become the same finite columns."""
    data = _load(subject)
    require(isinstance(data, Domains), "`load` must return a daframe.datasets.Domains.")
    require(data.y is not None and not pd.isna(data.y).any(), "Every source row must have a label.")
    require(len(pd.unique(np.asarray(data.y))) > 1, "The source must have at least two classes.")
    prepare = data.preprocessor and clone(data.preprocessor).fit(stack_raw([data.X, data.X_target, data.X_labelled]))
    widths = set()
    for part in ("", "_target", "_test", "_labelled"):
        X, y = getattr(data, f"X{part}"), getattr(data, f"y{part}")
        if X is None and part in ("_test", "_labelled"):
            continue
        require(len(getattr(X, "shape", ())) == 2 and X.shape[0], f"X{part} must be a table with at least one row.")
        require(y is None or np.shape(y) == X.shape[:1], f"y{part} must have one label for each row of X{part}.")
        rows = dense(prepare.transform(X[:200]) if prepare else X[:200])
        numeric = rows.dtype.kind in "biuf" and np.isfinite(rows).all()
        require(numeric, f"X{part} must hold finite numbers, or `preprocessor` must turn it into them.")
        widths.add(rows.shape[1])
    require(len(widths) == 1, f"All parts must have the same columns, but their widths are {sorted(widths)}.")


def seed_fixes_the_rows(subject: Subject) -> None:
    """The same seed gives the same rows."""
    same = _load(subject).digests() == _load(subject).digests()
    require(same, "Two loads with one seed differ. Draw all randomness from np.random.default_rng(seed).")


def tells_shift_from_none(subject: Subject) -> None:
    """The divergence repeats, isn't negative, and is far larger for a clear shift than for none."""
    rng = np.random.default_rng(0)
    X, other = rng.normal(size=(200, 3)), rng.normal(size=(150, 3))
    near, again, far = (subject.build()(X, target, 0) for target in (other, other, other + 4))
    require(0 <= near < np.inf and 0 <= far < np.inf, f"It must be finite and not negative, not {near} and {far}.")
    require(near == again, "Two calls with one seed differ.")
    require(near < far / 2, f"It is {near:g} for two samples of one distribution, and {far:g} for a clear shift.")
