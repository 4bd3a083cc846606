import re
import shutil
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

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
    assert "without column 11 (12th from left) and column 12 (13th from left)" in said
    assert "Column 4 (5th from left) is exactly 0" not in said
    assert "has changed (estimated): class '1' is 46% of the source" in said
    balance = result.tables["class_balance"]
    assert balance["target"][1] == pytest.approx(balance["measured"][1], abs=0.12)
    assert result.metrics["verdict/level"] < 2


@pytest.fixture(scope="module")
def loans(tmp_path_factory):
    """Files without a header, whose rare class sorts first."""
    folder, rng = tmp_path_factory.mktemp("loans"), np.random.default_rng(0)
    for name, move in ("source", 0), ("target", 3):
        bad = rng.random(300) < 0.1
        columns = [rng.normal(0.5 * bad), rng.normal(move, 1, 300), rng.choice(["a" * 40, "b"], 300)]
        table = pd.DataFrame(dict(enumerate([*columns, np.where(bad, "bad", "good")])))
        table.to_csv(folder / f"{name}.csv", index=False, header=False)
    return {"name": "files", "label": -1, "header": False} | {d: str(folder / f"{d}.csv") for d in ("source", "target")}


def test_the_rarer_class_and_the_places_of_columns_are_shown(loans, tmp_path):
    result = run(loans, "source_only")
    for text in " ".join(summary(result).split()), Page(write_report(result, tmp_path)).text:
        assert "The positive class is 'good'" in text and "The rarer class, 'bad', has, on the target, recall" in text
        assert "column 1 (2nd from left)" in text


def test_the_positive_class_governs_the_threshold_and_f1(loans):
    decision = {"positive": "bad", "threshold": 0.12}
    config = {
        "seed": 0,
        "dataset": loans,
        "method": {"name": "source_only"},
        "decision": decision,
        "diagnostics": False,
    }
    data = runner.load(config)
    result = runner.run(config, data)
    called = result.predictions["prediction"] == "bad"
    assert called.any() and called.equals(result.predictions["probability_bad"] > 0.12)
    assert result.metrics["f1/target"] == pytest.approx(f1_score(data.y_target == "bad", called))


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_nothing_is_cut_off_on_a_phone(moons, loans, tmp_path):
    from playwright.sync_api import sync_playwright

    cut_off = """() => {
        document.querySelectorAll("details").forEach(each => each.open = true);
        const boxes = [...document.querySelectorAll("html, .scroll, td")];
        return boxes.filter(box => box.scrollWidth > box.clientWidth + 1).map(box => box.innerText.slice(0, 50));
    }"""
    with sync_playwright() as tools:
        browser = tools.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        page = browser.new_page(viewport={"width": 390, "height": 800})
        for result in moons, run(loans):
            page.set_content(write_report(result, tmp_path).read_text(encoding="utf-8"))
            assert page.evaluate(cut_off) == []


def test_the_choice_of_tuning_and_the_protocols_table_are_shown(tmp_path):
    config = {
        "seed": 0,
        "dataset": {"name": "moons", "n": 60, "n_test": 10},
        "method": {"name": "source_only", "C": [0.001, 100]},
        "protocol": {"validators": ["source_cv", "skada_entropy"], "held_out": 0.2},
        "diagnostics": False,
    }
    result = runner.run(config, runner.load(config))
    page = Page(write_report(result, tmp_path)).text
    assert "Of 2 candidates, tuning chose C=100." in summary(result) and "tuning chose C=100." in page
    assert "skada_entropy" in page.partition("What each validator would choose")[2].partition("Details")[0]


def test_domains_that_differ_in_no_single_column_are_not_called_alike(tmp_path):
    rng = np.random.default_rng(0)
    for name, move in ("source", 0), ("target", 0.15):
        rows = pd.DataFrame(rng.normal(move, 1, (150, 120))).add_prefix("x")
        rows.assign(y=rng.choice(["a", "b"], 150)).to_csv(tmp_path / f"{name}.csv", index=False)
    files = {domain: str(tmp_path / f"{domain}.csv") for domain in ("source", "target")}
    result = run({"name": "files", "label": "y"} | files, "source_only")
    text = Page(write_report(result, tmp_path)).text
    assert "Nothing stands out in single columns" in text
    # The means are 1.64 deviations apart, so the best classifier is right on 79%.
    assert 60 <= int(re.search(r"tell the domains apart is right on (\d+)%", text)[1]) <= 82


def test_the_landmarks_days_have_no_time_of_day(tmp_path):
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 300, 60), "D")
    pd.DataFrame({"day": days, "y": days.month > 5}).to_csv(path := tmp_path / "a.csv", index=False)
    result = run({"name": "files", "label": "y", "source": str(path), "target": str(path)})
    assert set(result.tables["landmarks"]["day"]) <= set(days.strftime("%Y-%m-%d"))
