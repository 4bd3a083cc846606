"""`X_target` on its way through Pipelines and cross-validation."""

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    Normalizer,
    RobustScaler,
    StandardScaler,
)

from daframe import DaframeError, Whole
from daframe.datasets.moons import Moons
from daframe.methods.baselines import SourceOnly

pytestmark = pytest.mark.filterwarnings("error")

MOONS = Moons(angle=40, n=100, n_test=10).load(0)
y = MOONS.y
X, X_target = (rows * [10, 300] + [50, 1000] for rows in (MOONS.X, MOONS.X_target))
SCALERS = [StandardScaler(), MinMaxScaler(), MaxAbsScaler(), RobustScaler(), PCA(), PCA(1), Normalizer()]


class Spy(SourceOnly):
    targets = []  # noqa: RUF012

    def _fit(self, task):
        self.targets.append(task.X_target)
        super()._fit(task)


@pytest.fixture
def targets():
    Spy.targets.clear()
    return Spy.targets


def framed(rows):
    return pd.DataFrame(rows, columns=["a", "b"])


@pytest.mark.parametrize("form", [np.asarray, framed])
@pytest.mark.parametrize("scaler", SCALERS, ids=str)
def test_a_pipeline_cannot_pass_the_target_untransformed(scaler, form):
    with pytest.raises(DaframeError, match="preprocessor="):
        Pipeline([("scale", scaler), ("model", SourceOnly())]).fit(form(X), y, model__X_target=form(X_target))


def test_nor_one_that_keeps_frames_or_ends_in_a_search():
    search = GridSearchCV(SourceOnly(), {"C": [1]})
    pipeline = Pipeline([("scale", StandardScaler().set_output(transform="pandas")), ("model", search)])
    with pytest.raises(ValueError, match="preprocessor="):
        pipeline.fit(framed(X), y, model__X_target=Whole(framed(X_target)[["b", "a"]]))


def test_counts_give_an_untransformed_target_away_whatever_their_scale():
    counts = np.random.default_rng(0).integers(-1, 2, (2, 100, 3))
    with pytest.raises(DaframeError, match="preprocessor="):
        make_pipeline(StandardScaler(), SourceOnly()).fit(counts[0], y, sourceonly__X_target=counts[1])


def test_raw_rows_that_look_scaled_get_a_warning():
    with pytest.warns(UserWarning, match="can't show whether X_target"):
        make_pipeline(StandardScaler(), SourceOnly()).fit(MOONS.X, y, sourceonly__X_target=MOONS.X_target)


@pytest.mark.parametrize("scaler", SCALERS, ids=str)
def test_rows_that_were_all_transformed_are_taken(scaler, targets):
    same = Moons(angle=0, n=100, n_test=10).load(0).X_target * [10, 300] + [50, 1000]
    scale = scaler.fit(X).transform
    Spy().fit(scale(X), y, X_target=scale(same))
    Spy(preprocessor=FunctionTransformer()).fit(scale(X), y, X_target=scale(X_target) * 100)
    assert len(targets) == 2


def test_a_pipeline_that_transforms_the_target_is_taken(targets):
    with config_context(enable_metadata_routing=True):
        steps = [("scale", StandardScaler()), ("model", Spy().set_fit_request(X_target=True))]
        Pipeline(steps, transform_input=["X_target"]).fit(X, y, X_target=X[::2])
    np.testing.assert_allclose(targets[0], StandardScaler().fit(X).transform(X[::2]))


def test_a_target_as_long_as_a_fold_is_taken_whole(targets):
    cross_val_score(Spy(), X, y, cv=5, params={"X_target": X_target[:80]})
    assert len(targets) == 5 and all(np.array_equal(seen, X_target[:80]) for seen in targets)


def test_a_target_as_long_as_the_source_is_cut_in_folds_only_unless_it_is_whole(targets):
    search = GridSearchCV(Spy(), {"C": [1]}, cv=2, error_score="raise")
    search.fit(X, y, X_target=X_target)
    search.fit(X, y, X_target=Whole(X_target))
    assert list(map(len, targets)) == [50, 50, 100, 100, 100, 100]
    with pytest.warns(UserWarning, match="Whole"):
        search.fit(framed(X), y, X_target=framed(X_target))


@pytest.mark.parametrize("share", [0.5, 1])
def test_two_frames_sampled_with_one_seed_are_not_taken_for_a_fold(targets, share):
    source, target = (framed(rows).sample(frac=share, random_state=0) for rows in (X, X_target))
    Spy().fit(source, y[source.index], X_target=target)
    np.testing.assert_array_equal(targets[0], target)


def test_shuffled_folds_and_the_first_fold_are_still_noticed():
    for train, _ in [*KFold(2, shuffle=True, random_state=0).split(X), next(KFold(2).split(X))]:
        with pytest.warns(UserWarning, match="Whole"):
            SourceOnly().fit(framed(X).iloc[train], y[train], X_target=framed(X_target).iloc[train])
