import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge as Reference
from sklearn.metrics.pairwise import rbf_kernel

from daframe.transfer import alignment, graph
from daframe.transfer.embedding import Embedding, sphere
from daframe.transfer.ridge import KernelFeatures, Ridge
from daframe.transfer.sample import Sample
from daframe.transfer.shares import estimate_shares, pull


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def draw(rng, n, share, width=10):
    y = (rng.random(n) < share).astype(int)
    return rng.normal(size=(n, width)) + 2 * np.outer(y, np.eye(width)[0]), y


def sample(X, y):
    return Sample.of(X, y, np.ones(len(y)))


def test_held_out_predictions_are_those_of_refitting(rng):
    X, Y, weights = rng.normal(size=(30, 4)), rng.normal(size=(30, 2)), rng.uniform(0.5, 3, 30)
    fit = Ridge(X, Y, weights, weights).fit([2.0])
    for row in range(30):
        rest = np.arange(30) != row
        expected = Reference(2.0).fit(X[rest], Y[rest], weights[rest]).predict(X[[row]])[0]
        np.testing.assert_allclose(fit.held_out[row], expected, atol=1e-9)


def test_kernel_features_reproduce_the_kernel_on_their_centres(rng):
    rows = sphere(rng.normal(size=(40, 5)))
    features = KernelFeatures(rows, gamma=4.0)(rows)
    np.testing.assert_allclose(features @ features.T, rbf_kernel(rows, gamma=4.0), atol=1e-5)


def test_a_subsample_keeps_a_rare_class_and_the_shares(rng):
    y = np.arange(5000) < 3
    whole = sample(rng.normal(size=(5000, 2)), y.astype(int))
    np.testing.assert_allclose(whole.at_most(100, seed=0).shares, [0.9994, 0.0006])


@pytest.mark.parametrize("share", [0.1, 0.5, 0.85])
def test_shares_are_recovered_under_label_shift(rng, share):
    source, (target, y) = sample(*draw(rng, 2000, 0.5)), draw(rng, 2000, share)
    assert estimate_shares(source, source.X, target)[1] == pytest.approx(y.mean(), abs=0.04)


def test_a_drift_of_all_columns_is_not_taken_for_label_shift(rng):
    source, target = sample(*draw(rng, 2000, 0.5)), draw(rng, 2000, 0.5)[0] + 0.8
    assert estimate_shares(source, source.X, target, drifts=False)[1] > 0.8
    assert estimate_shares(source, source.X, target)[1] < 0.65


def test_one_broken_column_does_not_hide_label_shift(rng):
    source, target = sample(*draw(rng, 2000, 0.5)), draw(rng, 2000, 0.85)[0]
    target[:, 3] = -6
    assert estimate_shares(source, source.X, target)[1] == pytest.approx(0.85, abs=0.06)


def test_pull_reaches_the_shares_only_when_firm(rng):
    probabilities, shares = rng.dirichlet([1, 1, 1], 200), np.array([0.7, 0.2, 0.1])
    np.testing.assert_allclose(pull(probabilities, shares, 1, steps=100).mean(axis=0), shares, atol=1e-6)
    assert 0.4 < pull(probabilities, shares, 0.5)[:, 0].mean() < 0.65
    np.testing.assert_allclose(pull(probabilities, shares, 0), probabilities, atol=1e-9)


def test_moments_undo_a_change_of_units_and_leave_noise_alone(rng):
    rows, target = rng.normal(size=(2, 1000, 30))
    weights, moved = np.full(1000, 1e-3), target * np.geomspace(0.01, 100, 30) + 5
    for seen, tolerance in (moved, 0.35), (target, 1e-9):
        factors, offset = alignment.match_moments(rows, weights, seen, 2e-3)
        np.testing.assert_allclose(seen * factors + offset, target, atol=tolerance)


def test_the_covariance_map_is_the_optimal_transport_between_gaussians(rng):
    from ot.gaussian import bures_wasserstein_mapping

    rows, target = (rng.normal(size=(500, 3)) @ rng.normal(size=(3, 3)) + shift for shift in (0, 2))
    ours, theirs = np.cov(rows.T, ddof=0), np.cov(target.T, ddof=0)
    ridge = 0.1 * np.trace(ours) / 3 * np.eye(3)
    matrix, offset = bures_wasserstein_mapping(target.mean(axis=0), rows.mean(axis=0), theirs + ridge, ours + ridge)
    found = alignment.match_covariance(rows, np.full(500, 1 / 500), target)(target)
    np.testing.assert_allclose(found, target @ matrix + offset, atol=1e-6)


def test_axes_undo_a_turn_in_three_dimensions(rng):
    from scipy.spatial.transform import Rotation

    rows = rng.exponential(size=(300, 3)) * [3, 1.5, 0.5]
    target = Rotation.from_rotvec([0.3, -0.5, 0.6]).apply(rows) + 4
    np.testing.assert_allclose(alignment.match_axes(rows, np.full(300, 1 / 300), target, 0)(target), rows, atol=1e-6)


def test_the_shift_test_keeps_its_level_and_has_power(rng):
    def rejects(shift):
        source, target = sample(*draw(rng, 200, 0.5)), draw(rng, 200, 0.5)[0] + shift
        return alignment.discrepancy(source, source.X, target, source.shares)[1]

    assert np.mean([rejects(0) for _ in range(300)]) < 0.035
    assert np.mean([rejects(0.25) for _ in range(50)]) > 0.9


@pytest.mark.parametrize("stop", [0.3, 0.05])
def test_diffusion_solves_its_linear_system(rng, stop):
    walk, values = graph.random_walk(sphere(rng.normal(size=(200, 2)))), rng.random((200, 3))
    exact = stop * np.linalg.solve(np.eye(200) - (1 - stop) * walk.toarray(), values)
    np.testing.assert_allclose(graph.diffuse(walk, values, stop), exact, atol=0.03)


def test_neighbours_count_only_where_they_share_classes_on_the_source(rng):
    y = np.arange(400) % 2
    rows = sphere(rng.normal(size=(400, 2)) * 0.2 + np.outer(2 * y - 1, [1, 0]))
    noisy = np.eye(2)[np.where(rng.random(400) < 0.3, 1 - y, y)] * 0.4 + 0.3

    def spread(labels):
        source = sample(rows, labels)
        return graph.propagate(noisy, rows, graph.coupling(source, source.X), np.full(2, 0.5), 0.5, y[:0])

    assert (spread(y).argmax(axis=1) == y).all()
    assert spread(rng.permutation(y)) is None


@pytest.mark.parametrize("width", [20, 300])
def test_sparse_and_dense_rows_embed_alike(rng, width):
    X = rng.poisson(0.3, (150, width)).astype(float)
    embedding = Embedding.fit(sample(sparse.csr_matrix(X), np.arange(150) % 2), None, 0)
    rows = embedding(X)
    np.testing.assert_allclose(embedding(sparse.csr_matrix(X)), rows, atol=1e-9)
    assert rows.var(axis=0).sum() == pytest.approx(1)
