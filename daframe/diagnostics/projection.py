"""A few directions that show most of the spread in dense or sparse rows of any width."""

from dataclasses import dataclass

import numpy as np
from sklearn.preprocessing import StandardScaler
from sklearn.utils.extmath import randomized_svd

from daframe.arrays import Array, Matrix, dense
from daframe.stored import stored

MAX_COLUMNS = 1000


@stored("plane")
@dataclass(frozen=True)
class PrincipalDirections:
    """Principal directions over the columns that vary most. It is stored with the model."""

    columns: Array
    directions: Array

    @classmethod
    def fit(cls, X: Matrix, count: int) -> "PrincipalDirections":
        """At most `count` directions, fewer if the rows span fewer. Pass a sample: it is made dense."""
        variances = StandardScaler(with_mean=False).fit(X).var_
        columns = np.sort(np.argsort(-variances, kind="stable")[:MAX_COLUMNS])
        rows = dense(X[:, columns])
        _, spreads, directions = randomized_svd(rows - rows.mean(axis=0), count, n_iter=2, random_state=0)
        return cls(columns, directions[spreads > 1e-6 * spreads[0]].T.copy())

    def __call__(self, X: Matrix) -> Array:
        return np.asarray(X[:, self.columns] @ self.directions)
