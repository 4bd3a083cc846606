import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge as Reference
from sklearn.metrics.pairwise import rbf_kernel

from daframe.methods.adaptive.embedding import Embedding
from daframe.probabilities import fit_class_weights, reweigh
from daframe.samples import DomainPair, LabelledRows
from daframe.samples.kernels import Nystroem, Ridge, sphere


def test_held_out_predictions_are_those_of_refitting(rng):
    rows = LabelledRows(rng.normal(size=(30, 4)), np.arange(30) % 3, rng.uniform(0.5, 3, 30))
    fit = Ridge(rows).fit([2.0])
    for row in range(30):
        rest = np.arange(30) != row
        expected = Reference(2.0).fit(rows.X[rest], rows.indicators[rest], rows.counts[rest]).predict(rows.X[[row]])[0]
        np.testing.assert_allclose(fit.held_out[row], expected, atol=1e-9)


def test_nystroem_features_reproduce_the_kernel_on_their_centres(rng):
    rows, coef = sphere(rng.normal(size=(40, 5))), rng.normal(size=(40, 2))
    nystroem, kernel = Nystroem(rows, gamma=4.0), rbf_kernel(rows, gamma=4.0)
    np.testing.assert_allclose(nystroem(rows) @ nystroem(rows).T, kernel, atol=1e-5)
    np.testing.assert_allclose(kernel @ nystroem.dual(coef), nystroem(rows) @ coef, atol=1e-8)


def test_a_subsample_keeps_a_rare_class_and_the_shares(rng):
    whole = LabelledRows(rng.normal(size=(5000, 2)), (np.arange(5000) < 3).astype(int), np.ones(5000))
    np.testing.assert_allclose(whole.at_most(100, seed=0).shares, [0.9994, 0.0006])


def test_class_weights_reach_the_shares_only_at_full_strength(rng):
    probabilities, shares = rng.dirichlet([1, 1, 1], 200), np.array([0.7, 0.2, 0.1])
    full, half, none = (reweigh(probabilities, fit_class_weights(probabilities, shares, each)) for each in (1, 0.5, 0))
    np.testing.assert_allclose(full.mean(axis=0), shares, atol=1e-5)
    assert 0.4 < half[:, 0].mean() < 0.65
    np.testing.assert_allclose(none, probabilities, atol=1e-9)


def test_the_shift_test_keeps_its_level_and_has_power(draw):
    def rejects(shift):
        source, target = draw(120), draw(120).X + shift
        pair = DomainPair(LabelledRows(source.X / 3, source.y, source.counts), target / 3)
        return pair.discrepancy(source.shares)[1]

    assert np.mean([rejects(0) for _ in range(150)]) < 0.04
    assert np.mean([rejects(0.35) for _ in range(20)]) > 0.9


def test_separation_is_the_mahalanobis_distance(rng):
    mixing, move = np.array([[2, 0.5], [0, 1]]), np.array([3.0, -1.0])
    source, target = rng.normal(size=(2, 20_000, 2)) @ mixing
    pair = DomainPair(LabelledRows(source, np.arange(20_000) % 2, np.ones(20_000)), target + move)
    assert pair.separation == pytest.approx(np.linalg.norm(move @ np.linalg.inv(mixing)), rel=0.03)


def test_domains_are_apart_only_where_the_target_leaves_the_source(draw):
    source, target = draw(1000), draw(1000).X
    assert DomainPair(source, target[target[:, 1] > 0.5]).apartness < 0.01
    assert DomainPair(source, target + 3).apartness > 0.9


@pytest.mark.parametrize("width", [20, 300])
def test_sparse_and_dense_rows_embed_alike(rng, width):
    X = rng.poisson(0.3, (150, width)).astype(float)
    source = LabelledRows(sparse.csr_matrix(X), np.arange(150) % 2, np.ones(150))
    embedding = Embedding.fit(source, source.X[:0], np.arange(width), scaled=False, seed=0)
    rows = embedding(X)
    np.testing.assert_allclose(embedding(sparse.csr_matrix(X)), rows, atol=1e-9)
    assert rows.var(axis=0).sum() == pytest.approx(1)
