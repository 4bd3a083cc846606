from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.spatial.transform import Rotation
from scipy.special import expit

from daframe.quantifiers.means import match_means
from daframe.refiners import TargetSample
from daframe.refiners.propagation import diffuse, random_walk
from daframe.registry import make
from daframe.samples import DomainPair, LabelledRows
from daframe.samples.kernels import sphere


def unlabelled(X):
    return LabelledRows(X, np.arange(len(X)) % 2, np.ones(len(X)))


def aligned(name, source, target):
    aligner = make("aligner", name)
    aligner.fit(DomainPair(unlabelled(source), target))
    return aligner.transform(target)


def bayes(X):
    """The true probabilities of `draw`'s classes at equal shares."""
    second = expit(2 * X[:, 0] - 2)
    return np.column_stack([1 - second, second])


def quantify(name, source, target):
    probabilities = DomainPair(replace(source, X=bayes(source.X)), bayes(target))
    return make("quantifier", name).estimate(DomainPair(source, target), probabilities)[1]


def test_moments_undo_a_change_of_units_and_leave_noise_alone(rng):
    rows, target = rng.normal(size=(2, 1000, 30))
    np.testing.assert_allclose(aligned("moments", rows, target * np.geomspace(0.01, 100, 30) + 5), target, atol=0.35)
    np.testing.assert_allclose(aligned("moments", rows, target), target, atol=1e-9)


def test_the_covariance_map_is_the_optimal_transport_between_gaussians(rng):
    from ot.gaussian import bures_wasserstein_mapping

    rows, target = (rng.normal(size=(500, 3)) @ rng.normal(size=(3, 3)) + shift for shift in (0, 2))
    ours, theirs = np.cov(rows.T, ddof=0), np.cov(target.T, ddof=0)
    ridge = 0.1 * np.trace(ours) / 3 * np.eye(3)
    matrix, offset = bures_wasserstein_mapping(target.mean(axis=0), rows.mean(axis=0), theirs + ridge, ours + ridge)
    np.testing.assert_allclose(aligned("covariance", rows, target), target @ matrix + offset, atol=1e-6)


def test_rigid_undoes_a_turn_in_three_dimensions(rng):
    rows = rng.exponential(size=(300, 3)) * [3, 1.5, 0.5]
    target = Rotation.from_rotvec([0.3, -0.5, 0.6]).apply(rows) + 4
    np.testing.assert_allclose(aligned("rigid", rows, target), rows, atol=1e-6)


@pytest.mark.parametrize("name", ["means", "em"])
@pytest.mark.parametrize("share", [0.1, 0.5, 0.85])
def test_shares_are_recovered_under_label_shift(draw, name, share):
    source, target = draw(2000), draw(2000, share)
    assert quantify(name, source, target.X) == pytest.approx(target.y.mean(), abs=0.04)


def test_a_drift_of_all_columns_is_not_taken_for_label_shift(draw):
    source, target = draw(2000), draw(2000).X + 0.8
    assert match_means(DomainPair(source, target), drifts=False)[1] > 0.8
    assert quantify("means", source, target) < 0.65 < quantify("em", source, target)


def test_a_column_of_placeholders_does_not_hide_label_shift(draw):
    source, target = draw(2000), draw(2000, 0.85).X
    target[:, 3] = -6
    assert quantify("means", source, target) == pytest.approx(0.85, abs=0.06)


@pytest.mark.parametrize("stop", [0.3, 0.05])
def test_diffusion_solves_its_linear_system(rng, stop):
    walk, values = random_walk(sphere(rng.normal(size=(200, 2))), neighbours=8), rng.random((200, 3))
    exact = stop * np.linalg.solve(np.eye(200) - (1 - stop) * walk.toarray(), values)
    np.testing.assert_allclose(diffuse(walk, values, stop), exact, atol=0.03)


def test_neighbours_count_only_where_they_share_classes_on_the_source(rng):
    y = np.arange(400) % 2
    X, new = rng.normal(size=(2, 400, 2)) * 0.2 + np.outer(2 * y - 1, [1, 0])
    noisy = np.eye(2)[np.where(rng.random(400) < 0.3, 1 - y, y)] * 0.4 + 0.3
    sample = TargetSample(X, noisy, y[:0], LabelledRows(X, y, np.ones(400)), np.full(2, 0.5))
    refiner = make("refiner", "propagation")
    assert refiner.fit(sample)
    assert all((refiner.refine(noisy, rows).argmax(axis=1) == y).all() for rows in (X, new))
    assert not refiner.fit(replace(sample, source=LabelledRows(X, rng.permutation(y), np.ones(400))))


def test_few_labels_find_the_most_probable_offset(draw):
    target, even = draw(40, 0.8), np.full((40, 2), 0.5)
    refiner = make("refiner", {"name": "few_labels", "offset": [0.5], "slope": 0, "local": [0]})
    refiner.fit(TargetSample(target.X, even, target.y, target, target.shares))

    def cost(log_odds):
        """The difference of two offsets of deviation 0.5 has the variance 0.5."""
        return log_odds**2 - np.log(expit(np.where(target.y, log_odds, -log_odds))).sum()

    np.testing.assert_allclose(refiner.refine(even, target.X)[:, 1], expit(minimize_scalar(cost).x), atol=1e-4)
