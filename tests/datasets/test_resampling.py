"""What a seed draws from a benchmark and from files."""

import numpy as np
import pandas as pd
import pytest

from daframe import DaframeError
from daframe.datasets.benchmark import Benchmark
from daframe.datasets.files import Files


class Numbered(Benchmark):
    """Each row holds its own number."""

    domains = (100, 200)

    def read(self, domain):
        return np.arange(domain, dtype=float)[:, None], np.arange(domain) % 2


def test_a_benchmark_is_whole_at_seed_0_and_resampled_at_the_others():
    whole, *draws = (Numbered(100, 200).load(seed) for seed in range(12))
    assert (whole.X.ravel().tolist(), len(whole.X_target), whole.overlap) == (list(range(100)), 200, 1)
    for data in draws:
        assert (len(set(data.X.ravel())), len(set(data.X_target.ravel())), data.overlap) == (80, 160, 0.8)
        assert (data.y == data.X.ravel() % 2).all()
    shared = [len(np.intersect1d(draws[0].X, other.X)) / 80 for other in draws[1:]]
    assert np.mean(shared) == pytest.approx(0.8, abs=0.03)
    assert Numbered(100, 200, resample=1).load(5).digests() == whole.digests()


@pytest.mark.parametrize(
    ("settings", "sizes", "overlap"),
    [({"max_rows": 40}, (40, 40), 0.4), ({"held_out": 0.25}, (80, 150), 0.8), ({"resample": 0.5}, (50, 100), 0.5)],
)
def test_the_overlap_is_the_largest_share_drawn(settings, sizes, overlap):
    data = Numbered(100, 200, **settings).load(1)
    assert (len(data.X), len(data.X_target), data.overlap) == (*sizes, overlap)
    assert data.X_test is None or not np.intersect1d(data.X_target, data.X_test).size


def test_files_are_whole_at_every_seed_unless_asked(tmp_path):
    x = np.random.default_rng(0).normal(size=50).round(4)
    paths = [str(tmp_path / name) for name in ("old.csv", "new.csv")]
    for path, shift in zip(paths, (0, 10), strict=True):
        pd.DataFrame({"x": x + shift, "y": x > 0}).to_csv(path, index=False)
    assert Files(*paths, "y").load(0).digests() == Files(*paths, "y").load(1).digests()
    first, second = (Files(*paths, "y", resample=0.6).load(seed) for seed in (0, 1))
    assert (len(first.X), len(first.y), first.overlap) == (30, 30, 0.6)
    assert all(first.digests()[part] != second.digests()[part] for part in ("source", "target"))
    np.testing.assert_allclose(first.X_target["x"], x[first.file_rows - 1] + 10)
    assert len(set(zip(first.X["x"] > 0, first.y, strict=True))) == 2
    with pytest.raises(DaframeError, match="at most 1, not 80"):
        Files(*paths, "y", resample=80).load(0)
