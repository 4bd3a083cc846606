"""Getting `X_target` safely through scikit-learn's meta-estimators."""

import inspect
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from types import FrameType
from typing import Any

from sklearn.pipeline import Pipeline

from daframe.errors import DaframeError


@dataclass(frozen=True, eq=False)
class Whole:
    """Rows that cross-validation must not split: `search.fit(X, y, X_target=Whole(X_new))`."""

    rows: Any


def unwrap(value: Any) -> Any:
    return value.rows if isinstance(value, Whole) else value


def check_route(estimator: object, n_rows: int, extra_rows: dict[str, Any]) -> None:
    """Refuse fit parameters that a Pipeline left untransformed, or that cross-validation cut to a fold.

    Neither tells the estimator, and the rows alone don't show it, so this looks at who is calling.
    """
    given = {name: rows for name, rows in extra_rows.items() if rows is not None}
    inner = estimator
    for frame in _callers() if given else ():
        module = frame.f_globals.get("__name__", "")
        caller = frame.f_locals.get("self") if module.startswith("sklearn.") else None
        if isinstance(caller, Pipeline) and caller is not inner and _wraps(caller[-1], inner):
            inner = caller
            transforms = any(step not in (None, "passthrough") for _, step in caller.steps[:-1])
            for name in given.keys() - set(caller.transform_input or ()) if transforms else ():
                raise DaframeError(
                    f"A Pipeline hands {name} to its last step untransformed, so the two domains would be on different "
                    "scales. Give the steps to the estimator instead, as preprocessor=make_pipeline(...)."
                )
        elif module.startswith("sklearn.") and frame.f_code.co_name in ("_fit_and_score", "_fit_and_predict"):
            _check_unsplit(n_rows, given)


def _check_unsplit(n_rows: int, given: dict[str, Any]) -> None:
    for name, rows in given.items():
        if not isinstance(rows, Whole) and (rows.shape[0] if hasattr(rows, "shape") else len(rows)) == n_rows:
            raise DaframeError(
                f"Cross-validation cuts {name} into folds when it has as many rows as X. "
                f"Pass {name}=daframe.Whole(...) to keep all of it."
            )


def _wraps(step: Any, inner: object) -> bool:
    """Whether the step is that estimator, or a meta-estimator, which fits clones of its own."""
    return step is inner or type(getattr(step, "estimator", None)) is type(inner)


def _callers() -> Iterator[FrameType]:
    return (frame for frame, _ in traceback.walk_stack(inspect.currentframe()))
