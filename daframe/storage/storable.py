"""Finding out before a long fit whether its result could be stored."""

import warnings
from contextlib import suppress
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier

from daframe.errors import DaframeError
from daframe.storage.document import Encoder

TRIAL_SHAPE = (60, 4)


def check_storable(estimator: Any) -> None:
    """Raise DaframeError if a model that holds this estimator couldn't be saved and loaded.

    What an estimator holds shows only once it is fitted, so a copy of a classifier is tried on a few made-up rows. If
    it doesn't take those, or is one of daframe's own, only its class and parameters are checked.
    """
    try:
        Encoder().encode(estimator)
        if is_classifier(estimator) and not type(estimator).__module__.startswith("daframe."):
            Encoder().encode(_trial_fit(estimator))
    except DaframeError as error:
        raise DaframeError(f"A model with {type(estimator).__name__} couldn't be saved: {error}") from error


def _trial_fit(classifier: Any) -> Any:
    X = np.random.default_rng(0).random(TRIAL_SHAPE)
    # Whatever goes wrong with these rows says nothing about the user's.
    with warnings.catch_warnings(), suppress(Exception):
        warnings.simplefilter("ignore")
        return clone(classifier).fit(X, (X[:, 0] > 0.5).astype(np.intp))
    return None
