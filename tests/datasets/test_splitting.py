"""One file split by time."""

import pandas as pd
import pytest

import daframe
from daframe.errors import DaframeError


@pytest.mark.parametrize(
    ("layout", "start"),
    [
        ("%Y-%m-%d", "2020-06-01"),
        ("%d-%m-%Y", "2020-06-01"),
        ("%m/%d/%Y %H:%M", "2020-06"),
        ("%B %d, %Y", "2020-06-01T00:00"),
        ("%Y%m%d", 20200601),
        (None, "2020-06-01"),
    ],
)
def test_the_target_starts_on_the_given_day(layout, start, table, load):
    table.loc[:2, "day"] = ["2020-05-31", "2020-06-01", None]
    days = pd.to_datetime(table["day"])
    if layout is None:
        table.assign(day=days).to_parquet(name := "a.parquet")
    else:
        table.assign(day=days.dt.strftime(layout)).to_csv(name := "a.csv", index=False)
    data = load(name, None, "label", domain="day", target_from=start)
    earlier, later = table[days < "2020-06-01"], table[days >= "2020-06-01"]
    assert data.X["id"].tolist() == earlier["id"].tolist() and data.y.tolist() == earlier["label"].tolist()
    assert data.X_target["id"].tolist() == later["id"].tolist() and data.y_target.tolist() == later["label"].tolist()
    assert data.file_rows.tolist() == (later.index + 1).tolist() and data.sources is None
    assert "day" not in data.X and data.notes == [f"1 rows of {name} have no day and were left out."]


def test_ambiguous_dates_follow_the_given_format(table, load):
    table.assign(day=["01/02/2020"] * 30 + ["02/01/2020"] * 10).to_csv("a.csv", index=False)
    settings = {"domain": "day", "target_from": "2020-02-01"}
    with pytest.raises(DaframeError, match="date_format"):
        load("a.csv", None, "label", **settings)
    for layout, rows in ("%d/%m/%Y", 30), ("%m/%d/%Y", 10):
        assert len(load("a.csv", None, "label", date_format=layout, **settings).X_target) == rows


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"domain": "day", "target_from": "01/06/2020"}, "a date such as"),
        ({"domain": "day", "target_from": 2020.1}, "a date such as"),
        ({"domain": "day", "target_from": "2020-13"}, "a date such as"),
        ({"domain": "day", "target_from": 2021}, "no target rows.*from 2020-01"),
        ({"domain": "day", "target_from": 2020}, "no source rows"),
        ({"domain": "size", "target_from": "2020-06-01"}, "has numbers"),
        ({"domain": "colour", "target_from": 1}, "dates or of numbers"),
        ({"domain": "day", "target_domain": 2020}, "split by time, set dataset.target_from"),
        ({"domain": "day"}, "split by time, set dataset.target_from"),
        ({"domain": "day", "target_from": "2020-06", "target_domain": "x"}, "not both"),
        ({"target": "a.csv", "target_from": "2020-06"}, "needs dataset.domain"),
    ],
)
def test_a_split_that_cannot_be_made_says_why(settings, cause, table, load):
    table.to_csv("a.csv", index=False)
    with pytest.raises(DaframeError, match=cause):
        load("a.csv", label="label", **settings)


def test_a_year_on_the_command_line_stays_a_year(table):
    table.assign(day=["2019-12-31"] * 25 + ["2020-01-01"] * 15).to_csv("a.csv", index=False)
    keys = ["source=a.csv", "label=label", "domain=day", "target_from=2020"]
    result = daframe.run(
        ["dataset=files", *(f"dataset.{key}" for key in keys), "method=source_only", "diagnostics=false"]
    )
    assert pd.read_csv(f"{result.folder}/predictions.csv")["file_row"].tolist() == list(range(26, 41))
