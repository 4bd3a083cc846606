"""What the report draws and lists of the model: the domains in two dimensions, and the landmarks that decide."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.metrics import pairwise_distances_argmin_min

from daframe.arrays import Array, Matrix, dense, sample_indices, stack
from daframe.diagnostics.projection import PrincipalDirections
from daframe.experiment.context import Run
from daframe.experiment.encoded import encoded_columns
from daframe.methods import SimilarityMethod
from daframe.similarities import Precomputed
from daframe.task import Prepared, decide

MAX_POINTS = 400
GRID = 44
MAX_LANDMARKS = 12
MAX_SHOWN_COLUMNS = 14


def evaluate(run: Run) -> None:
    """Add the tables `classes`, `projection`, `boundary` (for two features) and `landmarks`."""
    run.result.tables["classes"] = pd.DataFrame({"class": [str(name) for name in run.task.classes]})
    if not run.assessed:
        _plane(run, _landmarks(run))
    elif run.task.X.shape[1] > 1:
        _plane(run, None)


def _plane(run: Run, landmarks: Matrix | None) -> None:
    task, result = run.task, run.result
    assert task.X_target is not None
    source, target = (sample_indices(n, MAX_POINTS, task.seed) for n in (len(run.data.y), len(run.predicted)))
    parts = {"source": (task.X[source], task.y[source]), "target": (task.X_target[target], run.predicted[target])}
    place = _placing(run, stack([rows for rows, _ in parts.values()]))
    if landmarks is not None:
        parts["landmark"] = landmarks, np.zeros(landmarks.shape[0], int)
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


def _landmarks(run: Run) -> Matrix | None:
    """List the heaviest landmarks as rows of the user's data, and return them if they are points among the rows."""
    result, method = run.result, run.method
    if not isinstance(method, SimilarityMethod):
        result.texts["landmarks"] = "This method has no landmarks."
        return None
    model = method.model_
    if not len(model.support):
        result.texts["landmarks"] = "No landmark has any weight, so the similarity classifier tells no rows apart."
        return None
    weights = np.abs(model.coef).sum(axis=0)
    top = np.argsort(-weights, kind="stable")[:MAX_LANDMARKS]
    table = pd.DataFrame(
        {"weight": [f"{share:.1%}" for share in weights[top] / weights.sum()], "votes": _votes(run, model.coef[:, top])}
    )
    text = (
        f"The similarity classifier compares a row with {len(weights):,} of {model.n_candidates:,} candidate "
        f"examples, its landmarks; each votes in proportion to its weight and to how similar the row is. These "
        f"{len(top)} hold {weights[top].sum() / weights.sum():.0%} of the weight. Rows are numbered from 1, among "
        "those that were read."
    )
    result.texts["landmarks"] = " ".join([text, *_surrogate_note(run, method)])
    if isinstance(model.space.similarities[0], Precomputed):
        result.tables["landmarks"] = table.assign(landmark=[f"column {k + 1}" for k in model.support[top]])
        return None
    points = model.space.landmarks[top]
    result.tables["landmarks"] = pd.concat([table, _origins(run, points)], axis=1)
    return points


def _surrogate_note(run: Run, method: SimilarityMethod) -> list[str]:
    """A sentence if the method predicts with something other than its similarity classifier."""
    rows = run.task.target.sample(MAX_POINTS, run.task.seed)
    surrogate, own = method.model_.decision(rows.numbers), method.decision_function(rows).reshape(rows.shape[0], -1)
    if np.allclose(surrogate, own):
        return []
    return [
        "This classifier is a surrogate: the model's predictions don't come from it alone. It gives the same class as "
        f"the model for {np.mean(decide(surrogate) == decide(own)):.0%} of the target's rows."
    ]


def _votes(run: Run, coef: Array) -> list[str]:
    classes = run.task.classes
    if len(coef) == 1:
        return [f"for {classes[int(alpha > 0)]}" for alpha in coef[0]]
    strongest = np.abs(coef).argmax(axis=0)
    return [f"{'for' if coef[k, j] > 0 else 'against'} {classes[k]}" for j, k in enumerate(strongest)]


def _origins(run: Run, points: Matrix) -> pd.DataFrame:
    """The row of either domain that each point is, or is nearest to, with its id and first columns."""
    data, task = run.data, run.task
    assert task.X_target is not None
    domains = (("source", data.X, task.X), ("target", data.X_target, task.X_target))
    found = [pairwise_distances_argmin_min(points, prepared) for _, _, prepared in domains]
    records, places = [], []
    for j in range(points.shape[0]):
        side = int(found[1][1][j] < found[0][1][j] - 1e-6)
        (name, raw, prepared), row = domains[side], found[side][0][j]
        places.append((name, row))
        kept = task.target_rows if side else task.source_rows
        number = 1 + (row if kept is None else kept[row])
        near = "" if np.allclose(dense(points[j : j + 1]), dense(prepared[row : row + 1])) else "near "
        records.append([f"{near}{name} row {number}", None if side else str(data.y[row]), *_cells(run, raw, row)])
    run.result.tables["landmark_rows"] = pd.DataFrame(places, columns=["domain", "index"])
    table = pd.DataFrame(records, columns=["landmark", "its label", *_shown_columns(run)])
    return table if table.iloc[:, 1].notna().any() else table.iloc[:, [0, *range(2, table.shape[1])]]


def _shown_columns(run: Run) -> list[str]:
    X, id_column = run.data.X, run.data.id_column
    if not isinstance(X, pd.DataFrame):
        return [f"x{k + 1}" for k in range(X.shape[1])] if X.shape[1] <= MAX_SHOWN_COLUMNS else []
    # Texts and images are shown whole, below the table.
    names = [name for name in X.columns if name not in encoded_columns(run)]
    return sorted(names, key=lambda name: name != id_column)[:MAX_SHOWN_COLUMNS]


def _cells(run: Run, raw: Matrix, row: int) -> list[object]:
    names = _shown_columns(run)
    if not isinstance(raw, pd.DataFrame):
        return list(dense(raw[row : row + 1]).ravel()) if names else []
    return [value if isinstance(value, float | None) else str(value)[:40] for value in raw.iloc[row].reindex(names)]
