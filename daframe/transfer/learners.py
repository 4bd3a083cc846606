"""A few unlike classifiers of the source, each with its leave-one-out error."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from daframe.arrays import Array, Matrix, sample_rows
from daframe.transfer.embedding import Scaling, sphere
from daframe.transfer.ridge import KernelFeatures, Ridge, RidgeFit
from daframe.transfer.sample import Sample

CENTRES = 500
#: Narrower kernels are tried in turn for as long as each cuts the leave-one-out loss to this part.
GAMMAS, WORTHWHILE = (1.0, 4.0, 16.0, 64.0), 0.9
SMOOTH_PENALTY = 3.0
ANGULAR_C, PLAIN_C = 3.0, 10.0
MAX_CELLS = 2**25


def logistic(X: Matrix, source: Sample, C: float) -> LogisticRegression:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # Stopping early only regularises a little more.
        return LogisticRegression(C=C, tol=1e-3 / max(1, source.size / 300) ** 0.5).fit(X, source.y, source.counts)


def unprojected(source: Sample, scaling: Scaling, X: Matrix, seed: int) -> tuple[Array, Array]:
    """A logistic regression on all columns, as a projection can lose the class: its probabilities of X, and weights."""
    source = source if sparse.issparse(source.X) else source.at_most(MAX_CELLS // X.shape[1] + 1, seed)
    rows = scaling(source.X)
    unit = np.sqrt(StandardScaler(with_mean=False).fit(rows).var_.sum()) or 1.0
    model = logistic(rows / unit, source, PLAIN_C)
    return model.predict_proba(scaling(X) / unit), model.coef_.T


def sharpness(scores: Array, source: Sample) -> float:
    """The factor on held-out scores whose softmax best predicts the labels, smoothed as Platt's are."""
    wanted = (source.indicators * source.size + 2 / source.n_classes) / (source.size + 2)

    def loss(log_factor: float) -> float:
        return -float(source.mean((wanted * log_softmax(np.exp(log_factor) * scores, axis=1)).sum(axis=1)))

    return float(np.exp(minimize_scalar(loss, bounds=(-1, 3), options={"xatol": 0.05}).x))


@dataclass(frozen=True)
class Learner:
    """`predict` takes features and gives probabilities; `held_out` has them for the source, by leave-one-out."""

    predict: Callable[[Array], Array]
    held_out: Array
    error: float

    @classmethod
    def of(cls, fit: RidgeFit, source: Sample) -> "Learner":
        factor = sharpness(fit.held_out, source)
        error = float(source.mean(fit.held_out.argmax(axis=1) != source.y))
        return cls(lambda rows: softmax(factor * fit(rows), axis=1), softmax(factor * fit.held_out, axis=1), error)


class Learners:
    """Classifiers of embedded rows.

    `kernel` is the kernel ridge regression that does best on the source. `smooth` is a well-regularised one, and
    `angular` a logistic regression on the sphere: both lose less under a shift. `plain` is a logistic regression on the
    rows as they are, which extrapolates. The logistic ones borrow the held-out predictions of linear ridge regression.
    """

    def __init__(self, source: Sample, rows: Array, others: Array, seed: int) -> None:
        on_sphere = sphere(rows)
        count = max(CENTRES, min(len(rows) // 8, 1000))
        centres = sample_rows(np.concatenate([on_sphere, sphere(others)]), count, seed)
        best = np.inf
        for gamma in GAMMAS:
            features = KernelFeatures(centres, gamma)
            values = features(on_sphere)
            ridge = Ridge(values, source.indicators, source.counts, source.left_out)
            fit = ridge.fit()
            if fit.loss + 0.005 > WORTHWHILE * best:
                break
            best, self.features, self.source_features, chosen = fit.loss, features, values, (fit, ridge)
        self.all = {
            "kernel": Learner.of(chosen[0], source),
            "smooth": Learner.of(chosen[1].fit([SMOOTH_PENALTY]), source),
        }
        for name, X, C in (("angular", on_sphere, ANGULAR_C), ("plain", rows, PLAIN_C)):
            proxy = Learner.of(Ridge(X, source.indicators, source.counts, source.left_out).fit(), source)
            self.all[name] = Learner(logistic(X, source, C).predict_proba, proxy.held_out, proxy.error)

    def predict(self, rows: Array) -> dict[str, Array]:
        on_sphere = sphere(rows)
        features = self.features(on_sphere)
        inputs = {"kernel": features, "smooth": features, "angular": on_sphere, "plain": rows}
        return {name: learner.predict(inputs[name]) for name, learner in self.all.items()}

    def merits(self, names: tuple[str, ...], tolerance: float) -> Array:
        """Weights that sum to 1, and fall by a factor e for each `tolerance` of error on the source."""
        return softmax([-self.all[name].error / tolerance for name in names])
