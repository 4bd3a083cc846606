"""Whether a move towards a class is a change of the class shares, or a move of the population under the same rule."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, softmax

from daframe.arrays import Array
from daframe.probabilities import reweigh
from daframe.samples import DomainPair

LEAST_PROBABILITY = 1e-4
#: A class that seems to vanish has more often moved, so it keeps this part of its share.
LEAST_SHARE = 0.2
#: The log-likelihood ratio from which one account is preferred to the other.
DECISIVE = 2.0
#: New shares account for the probabilities if they leave an insignificant discrepancy, or at most this part of it.
UNEXPLAINED = 0.1


@dataclass(frozen=True)
class LabelShift:
    """The class shares that best explain the target's probabilities, and the log-likelihood ratio in their favour."""

    probabilities: DomainPair
    shares: Array
    evidence: float

    @classmethod
    def fit(cls, probabilities: DomainPair) -> "LabelShift":
        """Fits both accounts, with one parameter a class, to tell the domains' rows apart.

        Each says how much likelier a row is in the target. After a change of shares that ratio is linear in the row's
        probabilities, so it levels off among rows that are surely of a class. A population that moved is tilted
        exponentially along the log-odds.
        """
        source = probabilities.source
        logs = np.log(np.maximum(np.vstack([source.X, probabilities.target]), LEAST_PROBABILITY))
        in_target = np.arange(len(logs)) >= len(source.X)
        counts = np.append(source.counts, np.ones(len(probabilities.target)))
        log_odds = np.column_stack([logs[:, 1:] - logs[:, :1], np.ones(len(logs))])

        def loss(log_ratios: Array, slopes: Array) -> tuple[float, Array]:
            losses = np.logaddexp(0, log_ratios) - in_target * log_ratios
            return counts @ losses, (counts * (expit(log_ratios) - in_target)) @ slopes

        def changed_shares(log_weights: Array) -> tuple[float, Array]:
            return loss(np.logaddexp.reduce(logs + log_weights, axis=1), softmax(logs + log_weights, axis=1))

        def moved_population(tilt: Array) -> tuple[float, Array]:
            return loss(log_odds @ tilt, log_odds)

        changed, moved = (
            minimize(account, np.zeros(source.n_classes), jac=True, method="L-BFGS-B", options={"maxiter": 50})
            for account in (changed_shares, moved_population)
        )
        shares = reweigh(np.maximum(reweigh(softmax(changed.x) * source.shares), LEAST_SHARE * source.shares))
        return cls(probabilities, shares, float(moved.fun - changed.fun))

    def unrefuted(self) -> float:
        """1, unless a move of the population is decisively likelier: then it falls to 0."""
        return float(np.exp(min(0, self.evidence + DECISIVE)))

    def established(self) -> float:
        """Near 1 if the new shares are decisively likelier, and account for how the probabilities are distributed."""
        before, _ = self.probabilities.discrepancy(self.probabilities.source.shares)
        after, significant = self.probabilities.discrepancy(self.shares)
        return 0.0 if significant and after > UNEXPLAINED * before else float(expit(self.evidence - DECISIVE))
