"""What the report draws of the model: the domains in two dimensions, with the landmarks and the decision regions."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from daframe.arrays import Array, Matrix, dense, sample_indices, stack
from daframe.diagnostics.projection import PrincipalDirections
from daframe.experiment import landmarks
from daframe.experiment.context import Run
from daframe.task import Prepared

MAX_POINTS = 400
GRID = 44


def evaluate(run: Run) -> None:
    """Add the tables `classes`, `projection`, `boundary` (for two features) and `landmarks`."""
    run.result.tables["classes"] = pd.DataFrame({"class": [str(name) for name in run.task.classes]})
    if not run.assessed:
        _plane(run, landmarks.add(run))
    elif run.task.X.shape[1] > 1:
        _plane(run, None)


def _plane(run: Run, marked: Matrix | None) -> None:
    task, result = run.task, run.result
    assert task.X_target is not None
    source, target = (sample_indices(n, MAX_POINTS, task.seed) for n in (len(run.data.y), len(run.predicted)))
    parts = {"source": (task.X[source], task.y[source]), "target": (task.X_target[target], run.predicted[target])}
    place = _placing(run, stack([rows for rows, _ in parts.values()]))
    if marked is not None:
        parts["landmark"] = marked, np.zeros(marked.shape[0], int)
    points = [
        pd.DataFrame(place(rows), columns=["x", "y"]).assign(domain=domain, **{"class": classes})
        for domain, (rows, classes) in parts.items()
    ]
    result.tables["projection"] = table = pd.concat(points, ignore_index=True)
    if _is_a_plane(run):
        result.tables["boundary"] = _boundary(run, table[["x", "y"]].to_numpy())


def _is_a_plane(run: Run) -> bool:
    """Whether any two numbers make a row that the model can predict."""
    task, native = run.task, run.task.source.native
    if run.assessed or task.X.shape[1] != 2 or native.shape[1] != 2:
        return False
    return native is task.X or np.allclose(dense(native), dense(task.X))


def _placing(run: Run, sample: Matrix) -> Callable[[Matrix], Array]:
    """The function from rows to the plane, after saying in the result what its axes are."""
    texts = run.result.texts
    rings = "Rings mark the landmarks that weigh most." if "landmark_rows" in run.result.tables else ""
    if sample.shape[1] == 2:
        # Prepared columns needn't come in the table's order, so only untouched ones can be named after the user's.
        scaled = "" if run.predictor.preprocessor is None else "prepared feature "
        names = getattr(run.data.X, "columns", ()) if not scaled else ()
        texts["projection/x"], texts["projection/y"] = map(str, names if len(names) else (f"{scaled}x1", f"{scaled}x2"))
        shading = "Shading shows the class that the model gives to each point of the plane. "
        texts["projection"] = shading + rings if _is_a_plane(run) else rings
        return dense
    projection = PrincipalDirections.fit(sample, 2)
    texts["projection/x"], texts["projection/y"] = "first principal direction", "second principal direction"
    texts["projection"] = (
        f"A sample of each domain, flattened to the two directions in which the rows vary most. Classes that overlap "
        f"here may be apart in other directions. {rings}"
    )
    return lambda rows: np.pad(projection(rows), ((0, 0), (0, 2)))[:, :2]


def _boundary(run: Run, points: Array) -> pd.DataFrame:
    """On a grid, the predicted class and its lead over the next."""
    low, high = points.min(axis=0), points.max(axis=0)
    room = np.where(high > low, 0.08 * (high - low), 1.0)
    # Some similarities take no negative values.
    start = np.where(low >= 0, np.maximum(0, low - room), low - room)
    grid = np.stack(np.meshgrid(*np.linspace(start, high + room, GRID).T), axis=-1).reshape(-1, 2)
    decision = run.decision
    gains = decision.gains(decision.probabilities(run.method, Prepared(grid, grid)))
    ranked = np.log(np.sort(gains, axis=1) + 1e-12)
    lead = ranked[:, -1] - ranked[:, -2]
    return pd.DataFrame({"x": grid[:, 0], "y": grid[:, 1], "class": gains.argmax(axis=1), "lead": lead.round(4)})
