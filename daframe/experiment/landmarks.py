"""The landmarks that decide, as rows of the user's data."""

import numpy as np
import pandas as pd
from sklearn.metrics import pairwise_distances_argmin_min

from daframe.arrays import Array, Matrix, dense
from daframe.experiment.context import Run
from daframe.experiment.encoded import encoded_columns
from daframe.methods import SimilarityMethod
from daframe.similarities import Precomputed
from daframe.task import decide

MAX_LANDMARKS = 12
MAX_SHOWN_COLUMNS = 14
#: The target rows on which a surrogate is compared with the model.
COMPARED_ROWS = 400


def add(run: Run) -> Matrix | None:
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
    rows = run.task.target.sample(COMPARED_ROWS, run.task.seed)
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
    in_source, to_source = pairwise_distances_argmin_min(points, task.X)
    in_target, to_target = pairwise_distances_argmin_min(points, task.X_target)
    records, places = [], []
    for j in range(points.shape[0]):
        # A row that both domains have is the source's, which has a label.
        if to_target[j] < to_source[j] - 1e-6:
            domain, row, label = "target", in_target[j], None
            raw, prepared, kept = data.X_target, task.X_target, task.target_rows
        else:
            domain, row, label = "source", in_source[j], str(data.y[in_source[j]])
            raw, prepared, kept = data.X, task.X, task.source_rows
        places.append((domain, row))
        number = 1 + (row if kept is None else kept[row])
        near = "" if np.allclose(dense(points[j : j + 1]), dense(prepared[row : row + 1])) else "near "
        records.append([f"{near}{domain} row {number}", label, *_cells(run, raw, row)])
    run.result.tables["landmark_rows"] = pd.DataFrame(places, columns=["domain", "index"])
    table = pd.DataFrame(records, columns=["landmark", "its label", *_shown_columns(run)])
    # By position, as one of the user's columns may have the same name.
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
    return [_shown(value) for value in raw.iloc[row].reindex(names)]


def _shown(value: object) -> object:
    if value is pd.NaT:
        return None
    if isinstance(value, pd.Timestamp) and value == value.normalize():
        return f"{value:%Y-%m-%d}"
    return value if isinstance(value, float | None) else str(value)[:40]
