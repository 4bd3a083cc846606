from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

from daframe.experiment import runner
from daframe.experiment.result import Result
from daframe.reporting import summary, write_report
from daframe.reporting.plots import domains

MARKUP, MATHS = "<i>size</i>", r"_$\frac{$ 価格"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def run(dataset, method="sf"):
    config = {"seed": 0, "dataset": dataset, "method": {"name": method}}
    return runner.run(config, runner.load(config))


@pytest.fixture(scope="module")
def moons():
    return run({"name": "moons", "n": 60, "n_test": 50})


def test_the_report_is_one_offline_file_that_a_stored_result_gives_too(moons, tmp_path):
    page = Page(write_report(moons, tmp_path))
    assert len(page.links) == 5 and all(link.startswith("data:image/png") for link in page.links)
    assert not page.tags & {"script", "link"}
    for words in (moons.texts["verdict/headline"], f"{moons.metrics['accuracy/target']:.1%}", "bound/l1", "selected"):
        assert words in page.text
    assert Page(write_report(Result.from_json(moons.to_json()), tmp_path / "again", ["pdf"])).text == page.text
    assert {path.name for path in tmp_path.glob("again/figures/domains.*")} == {"domains.png", "domains.pdf"}


def test_the_shaded_regions_are_the_models(moons):
    points = np.random.default_rng(0).uniform([-0.8, -0.4], [1.8, 0.9], (300, 2))
    regions = [drawn.get_paths()[0] for drawn in domains(moons).axes[0].collections[:2]]
    second = regions[list(moons.tables["boundary"]["class"].unique()).index(1)]
    assert np.mean(second.contains_points(points) == moons.predictor.method.predict(points)) > 0.98


@pytest.mark.filterwarnings("error:Glyph")
def test_users_names_stay_text(tmp_path):
    rng = np.random.default_rng(0)
    for name, move in (("source", 0), ("target", 3)):
        rows = {MARKUP: rng.normal(move, 1, 60), MATHS: rng.choice([MARKUP, MATHS], 60), "y": [MARKUP, MATHS] * 30}
        pd.DataFrame(rows).to_csv(tmp_path / f"{name}<i>.csv", index=False)
    result = run({"name": "files", "label": "y"} | {d: str(tmp_path / f"{d}<i>.csv") for d in ("source", "target")})
    page = Page(write_report(result, tmp_path))
    assert "i" not in page.tags
    assert MARKUP in page.text and MATHS in page.text


def test_a_result_with_nothing_but_a_score_is_reported(tmp_path):
    result = Result(
        {"method": {"name": "target_oracle"}}, {"accuracy/target": 0.9}, {"auc/target": "No labels."}, oracle=True
    )
    assert "90.0%" in summary(result) and "Oracle" in summary(result)
    text = Page(write_report(result, tmp_path)).text
    assert "Oracle run" in text and "No labels." in text


def test_the_heart_files_show_their_three_facts(real_data):
    files = {
        d: str(real_data / f"heart_disease/processed.{site}.data")
        for d, site in (("source", "cleveland"), ("target", "va"))
    }
    result = run({"name": "files", "label": -1, "threshold": 0} | files, "adaptive")
    said = " ".join(summary(result).split())
    handled = result.tables["handled"]
    assert {("placeholder", "4"), ("lost", "11"), ("lost", "12")} <= set(
        zip(handled["kind"], handled["column"], strict=True)
    )
    assert "without column 11 (12th from left) and column 12 (13th from left)" in said and "is exactly 0" not in said
    assert "has changed (estimated): class '1' is 46% of the source" in said
    balance = result.tables["class_balance"]
    assert balance["target"][1] == pytest.approx(balance["measured"][1], abs=0.12)
    assert result.metrics["verdict/level"] < 2
