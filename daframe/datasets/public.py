"""The named benchmarks. docs/datasets.md gives their origins."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from daframe.datasets.benchmark import Benchmark, Sample
from daframe.datasets.downloads import fetch
from daframe.datasets.readers import Content, Options, read
from daframe.preparation import Width, cells
from daframe.preparation.categories import ABSENT
from daframe.registry import register


def _content(name: str, **options: Any) -> Content:
    """A sweep reads the same few files again and again. Callers must not change what they get."""
    path = fetch(name)
    return _cached(path, path.stat().st_mtime_ns, Options(**options))


@lru_cache(maxsize=12)
def _cached(path: Path, modified: int, options: Options) -> Content:
    """The time of the last change is an argument so that a rewritten file is read again."""
    return read(path, options)


def _numbers(table: pd.DataFrame, names: Any) -> pd.DataFrame:
    """The leading columns, under these names."""
    return pd.DataFrame({name: cells.numbers(table.iloc[:, i], ".") for i, name in enumerate(names)})


def _svmlight(name: str, intake: Width) -> Sample:
    content = _content(name)
    return intake.transform(intake.from_indexed(content.rows, name)), np.asarray(content.labels, dtype=int)


@register("dataset", "office_caltech", source="amazon", target="webcam")
class OfficeCaltech(Benchmark):
    """Ten kinds of object in four photo collections, as 800-bin SURF histograms (Gong, Shi, Sha and Grauman, 2012)."""

    domains = ("caltech", "amazon", "dslr", "webcam")
    scaling = "histograms"
    names = np.array(
        ["backpack", "bike", "calculator", "headphones", "keyboard", "laptop", "monitor", "mouse", "mug", "projector"]
    )

    def read(self, domain: str) -> Sample:
        stem = "Caltech10" if domain == "caltech" else domain
        content = _content(f"office_caltech_surf/{stem}_SURF_L10.mat", needs_labels=True)
        return content.rows, self.names[np.asarray(content.labels, dtype=int) - 1]


@register("dataset", "amazon_reviews", source="books", target="kitchen")
class AmazonReviews(Benchmark):
    """The sentiment of reviews of four kinds of product, as 5,000 counts (Blitzer, Dredze and Pereira, 2007)."""

    domains = ("books", "dvd", "electronics", "kitchen")
    scaling = "tfidf"

    def read(self, domain: str, part: str = "train") -> Sample:
        return _svmlight(f"amazon_reviews_svmlight/{domain}_{part}.svmlight", Width(5000, is_sparse=True))

    def read_test(self, domain: str) -> Sample:
        return self.read(domain, "test")


@register("dataset", "mnist_usps", source="mnist", target="usps")
class MnistUsps(Benchmark):
    """Handwritten digits of two origins, at 16 × 16 pixels (Long et al., 2013)."""

    domains = ("mnist", "usps")
    scaling = "unit_rows"

    def read(self, domain: str) -> Sample:
        label = "Y_src" if domain == "mnist" else "Y_tar"
        content = _content("mnist_usps/MNIST_vs_USPS.mat", label=label, needs_labels=True)
        return content.rows, np.asarray(content.labels, dtype=int)


@register("dataset", "gas_drift", source=1, target=2)
class GasDrift(Benchmark):
    """Six gases as measured by ageing sensors, in batches over time (Vergara et al., 2012)."""

    domains = (1, 2, 3, 4, 5, 6, 8, 9)
    sources = (1,)
    first_index = 1

    def read(self, domain: int) -> Sample:
        return _svmlight(f"gas_sensor_drift/batch{domain}.dat", Width(128, first_index=self.first_index))


@register("dataset", "heart_disease", source="cleveland", target="va")
class HeartDisease(Benchmark):
    """Heart disease at four hospitals (Janosi, Steinbrunn, Pfisterer and Detrano).

    The last three of the 13 attributes are left out, as only Cleveland recorded them for most patients.
    """

    domains = ("cleveland", "hungarian", "va", "switzerland")
    sources = ("cleveland", "hungarian")
    columns = ("age", "sex", "cp", "trestbps", "chol", "fbs", "restecg", "thalach", "exang", "oldpeak")

    def read(self, domain: str) -> Sample:
        table = _content(f"heart_disease/processed.{domain}.data").rows
        return _numbers(table, self.columns), (cells.numbers(table.iloc[:, -1], ".") > 0).astype(int)


@register("dataset", "wine_quality", source="red", target="white")
class WineQuality(Benchmark):
    """Whether a red or white wine was graded 6 or better, from its chemistry (Cortez et al., 2009)."""

    domains = ("red", "white")

    def read(self, domain: str) -> Sample:
        table = _content(f"wine_quality/winequality-{domain}.csv").rows
        return _numbers(table, table.columns[:-1]), (cells.numbers(table["quality"], ".") >= 6).astype(int)


@register("dataset", "mushroom", source="enlarging", target="tapering")
class Mushroom(Benchmark):
    """Whether a mushroom is poisonous, with the stalk's shape as the domain (Schlimmer; Lincoff, 1981)."""

    domains = ("enlarging", "tapering")
    scaling = "unit_rows"
    columns = (
        *("class", "cap-shape", "cap-surface", "cap-color", "bruises", "odor", "gill-attachment", "gill-spacing"),
        *("gill-size", "gill-color", "stalk-shape", "stalk-root", "stalk-surface-above-ring"),
        *("stalk-surface-below-ring", "stalk-color-above-ring", "stalk-color-below-ring", "veil-type", "veil-color"),
        *("ring-number", "ring-type", "spore-print-color", "population", "habitat"),
    )

    def read(self, domain: str) -> Sample:
        table = self._table()
        table = table[table["stalk-shape"] == domain[0]]
        return table.drop(columns=["class", "stalk-shape"]), np.where(table["class"] == "p", "poisonous", "edible")

    def categories(self) -> dict[str, list[str]]:
        return {name: sorted(column.fillna(ABSENT).unique()) for name, column in self._table().items()}

    def _table(self) -> pd.DataFrame:
        table = _content("mushroom/agaricus-lepiota.data", header=False).rows.set_axis(list(self.columns), axis=1)
        return pd.DataFrame({name: cells.keys(column) for name, column in table.items()}, dtype=object)
