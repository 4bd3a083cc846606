"""How often the test across seeds finds a difference between two methods that are equally good.

python benchmarks/false_findings.py

Each method is a nearest-centroid classifier on its own half of the columns, and the halves have one distribution. A
trial draws a new fixed dataset, which the seeds then resample as they do a benchmark.
"""

import numpy as np
import pandas as pd

from daframe.datasets.benchmark import Benchmark
from daframe.reporting.significance import LEVEL, resampled_t
from daframe.reporting.tables import render

TRIALS, SEEDS, COLUMNS = 1000, 10, 20
#: The rows of each domain, the dataset's settings, and the rows that are scored.
CASES = [
    ((300, 300), {}, "target"),
    ((100, 2000), {}, "target"),
    ((1000, 1000), {"max_rows": 300}, "target"),
    ((300, 300), {"held_out": 0.2}, "test"),
    ((100, 2000), {"held_out": 0.2}, "test"),
]


class Fixed(Benchmark):
    domains = (0, 1)

    def read(self, domain):
        return self.samples[domain]


def sample(rows, shift, rng):
    y = np.arange(rows) % 2
    return rng.normal(0.3 * y[:, None] + shift, size=(rows, 2 * COLUMNS)), y


def gain(data, scored):
    X, y = getattr(data, f"X_{scored}"), getattr(data, f"y_{scored}")
    first, second = (data.X[data.y == k].mean(axis=0) for k in (0, 1))
    votes = (X - (first + second) / 2) * (second - first)
    one, other = (np.mean((half.sum(axis=1) > 0) == y) for half in np.hsplit(votes, 2))
    return one - other


def rates(sizes, settings, scored):
    rng, found = np.random.default_rng(0), []
    for _ in range(TRIALS):
        dataset = Fixed(0, 1, **settings)
        dataset.samples = [sample(rows, shift, rng) for rows, shift in zip(sizes, (0, 0.1), strict=True)]
        draws = [dataset.load(seed) for seed in range(SEEDS)]
        gains, overlaps = np.array([(gain(data, scored), data.overlap) for data in draws]).T
        found.append([resampled_t(gains, assumed).p <= LEVEL for assumed in (overlaps, np.zeros(SEEDS))])
    return dict(zip(("corrected (%)", "paired t-test (%)"), 100 * np.mean(found, axis=0), strict=True))


if __name__ == "__main__":
    print(
        render(pd.DataFrame({"rows": case[0], "settings": case[1], "scored": case[2]} | rates(*case) for case in CASES))
    )
