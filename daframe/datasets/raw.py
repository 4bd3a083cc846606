"""The named benchmarks of raw texts and photos, which go through an encoder as a user's own do."""

import os
from pathlib import Path, PurePosixPath
from typing import ClassVar

import numpy as np
import pandas as pd

from daframe.arrays import Rows
from daframe.datasets.benchmark import Benchmark, Sample
from daframe.datasets.downloads import fetch
from daframe.preparation import Preparation
from daframe.progress import track
from daframe.registry import register

CHECKSUMS = Path(__file__).with_name("raw_downloads.txt")
_GITHUB = "https://raw.githubusercontent.com"
REVIEWS_PER_CLASS = 500


class _Raw(Benchmark):
    """`folder` is the data's place under DAFRAME_DATA, and `address` that folder's on the web."""

    folder: ClassVar[str]
    address: ClassVar[str]
    kinds: ClassVar[dict[str, str]]

    def files(self, domain: str) -> dict[PurePosixPath, Path]:
        """Each of the domain's files, by its name in the list of checksums."""
        listed = dict(line.split() for line in CHECKSUMS.read_text().splitlines()[1:])
        names = [name for name in listed if name.startswith(f"{self.folder}/{domain}/")]
        return {
            PurePosixPath(name): fetch(name, listed[name], self.address + name.removeprefix(self.folder))
            for name in track(names, f"Fetching {domain}", len(names))
        }

    def _preparation(self, X: Rows) -> Preparation:
        return Preparation(kinds=self.kinds)


@register("dataset", "amazon_reviews_text", source="books", target="kitchen")
class AmazonReviewsText(_Raw):
    """The texts of 500 positive and 500 negative reviews a kind of product (Blitzer et al., 2007; Li et al., 2018)."""

    domains = ("books", "dvd", "electronics", "kitchen")
    folder = "amazon_reviews_text"
    address = f"{_GITHUB}/hsqmlzno1/HATN/23facdb09a5ec0f29e9f69c5733e7ac7977b2211/raw_data"
    kinds: ClassVar = {"review": "text"}

    def read(self, domain: str) -> Sample:
        if os.environ.get("DAFRAME_DATA"):
            table = pd.read_csv(fetch(f"{self.folder}/{domain}.csv"), keep_default_na=False)
        else:
            rows = [
                (review, name.name.removeprefix("review_"))
                for name, path in self.files(domain).items()
                for review in path.read_text(encoding="utf-8").split("\n")[:REVIEWS_PER_CLASS]
            ]
            table = pd.DataFrame(rows, columns=["review", "sentiment"])
        # One order for both origins, so that a seed draws the same rows.
        table = table.sort_values(["review", "sentiment"], ignore_index=True)
        return table[["review"]].astype(object), table["sentiment"].to_numpy(str)


@register("dataset", "pacs", source="photo", target="sketch")
class Pacs(_Raw):
    """Seven kinds of object in four styles, with 40 images of each (Li, Yang, Song and Hospedales, 2017)."""

    domains = ("art_painting", "cartoon", "photo", "sketch")
    folder = "pacs"
    address = f"{_GITHUB}/MachineLearning2020/Homework3-PACS/d586a6cf3db84896fb6cc465c7bf51bdaf6d65d8/PACS"
    kinds: ClassVar = {"image": "image"}

    def read(self, domain: str) -> Sample:
        files = self.files(domain)
        paths = pd.DataFrame({"image": [str(path.absolute()) for path in files.values()]}, dtype=object)
        return paths, np.array([name.parent.name for name in files])
