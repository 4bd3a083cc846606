import pandas as pd

from daframe.experiment.result import Result
from daframe.reporting.studies.benchmark import BenchmarkTable

WHOLE = {"name": "adaptive", "learners": ["logistic", "kernel"], "align": True, "refiner": {"name": "graph"}}


def table(methods, folder):
    results = [
        Result({"dataset": {"name": name, "source": pair}, "method": method}, {"accuracy/target": base - row / 100})
        for row, method in enumerate(methods)
        for name, pair, base in (("wine", "red", 0.8), ("wine", "white", 0.6), ("digits", "usps", 0.5))
    ]
    assert "held-out" not in BenchmarkTable().write(results, folder)
    return pd.read_csv(folder / "benchmark_target.csv", index_col="method")


def test_each_row_of_an_ablation_is_named_by_its_own_change(tmp_path):
    changes = [{}, {"align": False}, {"refiner": None}, {"learners": [{"name": "kernel", "centres": 300}]}]
    found = table([WHOLE | change for change in changes], tmp_path)
    assert list(found.index) == [
        "adaptive",
        "adaptive align=false",
        "adaptive refiner=null",
        "adaptive learners=[{name:kernel,centres:300}]",
    ]
    assert found.loc["adaptive align=false"].to_dict() == {"wine": 69, "digits": 49, "mean": 59}


def test_methods_are_named_with_what_varies_within_each(tmp_path):
    methods = [WHOLE, {"name": "skada", "adapter": "CORAL"}, {"name": "skada", "adapter": "TCA"}]
    assert list(table(methods, tmp_path).index) == ["adaptive", "skada adapter=CORAL", "skada adapter=TCA"]


def test_means_over_different_tasks_are_left_out(tmp_path):
    results = [
        Result({"dataset": {"name": "wine", "source": pair}, "method": {"name": method}}, {"accuracy/target": 0.5})
        for method, pair in (("sf", "red"), ("adaptive", "white"))
    ]
    assert "50.0" not in BenchmarkTable().write(results, tmp_path)
