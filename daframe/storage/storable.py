"""Finding out before a long fit whether its result could be stored."""

import warnings
from contextlib import suppress
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier

from daframe.errors import DaframeError
from daframe.methods import Method
from daframe.storage.document import objects_in

TRIAL_SHAPE = (60, 4)


def check_storable(estimator: Any) -> None:
    """Raise DaframeError if a model that holds this estimator couldn't be saved and loaded.

    What an estimator holds shows only once it is fitted, so a copy of a classifier is tried on a few made-up rows. If
    it doesn't take those, only its class and parameters are checked. A `Method` is never fitted, as it may be slow or
    have side effects, but the classifiers among its parameters are.

    Parameters
    ----------
    estimator
        Fitted or not.
    """
    try:
        parts = objects_in(estimator)
        for classifier in _outermost_classifiers(parts):
            objects_in(_trial_fit(classifier))
    except DaframeError as error:
        raise DaframeError(f"A model with {type(estimator).__name__} couldn't be saved: {error}") from error


def _outermost_classifiers(parts: list[Any]) -> list[Any]:
    """A classifier within another is fitted with it."""
    found = [part for part in parts if isinstance(part, BaseEstimator) and not isinstance(part, Method)]
    found = [part for part in found if is_classifier(part)]
    inner = {id(held) for part in found for held in objects_in(part) if held is not part}
    return [part for part in found if id(part) not in inner]


def _trial_fit(classifier: Any) -> Any:
    X = np.random.default_rng(0).random(TRIAL_SHAPE)
    # Whatever goes wrong with these rows says nothing about the user's.
    with warnings.catch_warnings(), suppress(Exception):
        warnings.simplefilter("ignore")
        return clone(classifier).fit(X, (X[:, 0] > 0.5).astype(np.intp))
    return None
