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
#: Arguments of `Learners.narrow`. A narrow kernel suffers more from a shift, so there it must gain more.
CAUTIOUS, EAGER = (4.0, 0.9), (2.0, 0.995)
MAX_GAMMA = 256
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

    features: KernelFeatures

    def __init__(self, source: Sample, rows: Array, others: Array, seed: int) -> None:
        self.source, self.on_sphere = source, sphere(rows)
        count = max(CENTRES, min(len(rows) // 8, 1000))
        self.centres = sample_rows(np.concatenate([self.on_sphere, sphere(others)]), count, seed)
        self.all: dict[str, Learner] = {}
        self.loss = np.inf
        self._try(1.0)
        self.narrow(*CAUTIOUS)
        for name, X, C in (("angular", self.on_sphere, ANGULAR_C), ("plain", rows, PLAIN_C)):
            proxy = Learner.of(Ridge(X, source.indicators, source.counts, source.left_out).fit(), source)
            self.all[name] = Learner(logistic(X, source, C).predict_proba, proxy.held_out, proxy.error)

    def narrow(self, factor: float, worthwhile: float) -> None:
        """Multiply the kernel's γ by `factor` for as long as that cuts the leave-one-out loss to this part."""
        while factor * self.features.gamma <= MAX_GAMMA and self._try(factor * self.features.gamma, worthwhile):
            pass

    def _try(self, gamma: float, worthwhile: float = 1.0) -> bool:
        source, features = self.source, KernelFeatures(self.centres, gamma)
        values = features(self.on_sphere)
        ridge = Ridge(values, source.indicators, source.counts, source.left_out)
        fit = ridge.fit()
        # The margin keeps a loss that is already near zero from buying a narrower kernel.
        if fit.loss + (1 - worthwhile) / 20 > worthwhile * self.loss:
            return False
        self.loss, self.features, self.source_features = fit.loss, features, values
        self.all |= {"kernel": Learner.of(fit, source), "smooth": Learner.of(ridge.fit([SMOOTH_PENALTY]), source)}
        return True

    def predict(self, rows: Array) -> dict[str, Array]:
        on_sphere = sphere(rows)
        features = self.features(on_sphere)
        inputs = {"kernel": features, "smooth": features, "angular": on_sphere, "plain": rows}
        return {name: learner.predict(inputs[name]) for name, learner in self.all.items()}

    def merits(self, names: tuple[str, ...], tolerance: float) -> Array:
        """Weights that sum to 1, and fall by a factor e for each `tolerance` of error on the source."""
        return softmax([-self.all[name].error / tolerance for name in names])
