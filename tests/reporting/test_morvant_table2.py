import pandas as pd

from daframe.experiment.result import Result
from daframe.reporting.studies import morvant_table2


def result(concept, method, similarity, f1, seed=0, target="b"):
    dataset = {"name": "concepts", "source": "a", "target": target, "concept": concept}
    config = {"dataset": dataset, "method": {"name": method}, "similarity": {"name": similarity}, "seed": seed}
    config["matcher"] = {"name": "hungarian"} if method == "sf_pairs" else None
    curve = pd.DataFrame({"gamma": [0.1, 1], "source_01": [0, 0], "target_01": [f1, 1]})
    return Result(config, {"f1/target": f1, "divergence/h": 1.5}, tables={"curve/goodness": curve})


RESULTS = [
    result("car", "sf_pairs", "gaussian_st", 0.9),
    result("car", "sf", "gaussian", 0.2),
    result("car", "sf", "gaussian", 0.4, seed=1),
    result("bus", "sf", "gaussian", 0.7),
]


def test_the_table_has_the_papers_layout_and_no_partial_average():
    table = morvant_table2.table(RESULTS)
    assert list(table) == ["Concept", "bus", "car", "Average"]
    assert table.to_numpy().tolist() == [
        ["d_H", "1.500", "1.500", "1.500"],
        ["SF without distance regularisation, K", "0.700", "0.300", "0.500"],
        ["SF with distance regularisation, K_ST", "–", "0.900", "–"],
    ]


def test_pairs_of_corpora_are_not_mixed(tmp_path):
    text = morvant_table2.MorvantTable2().write(
        [RESULTS[1], result("car", "sf", "gaussian", 0.8, target="c")], tmp_path
    )
    assert "a → b" in text and "a → c" in text and (tmp_path / "figure4_2.png").exists()
    assert pd.read_csv(tmp_path / "table2_2.csv")["car"].tolist() == [1.5, 0.8]


def test_each_encoder_has_its_own_table(tmp_path):
    results = [result("car", "sf", "gaussian", f1) for f1 in (0.3, 0.9)]
    for each, name in zip(results, ["descriptors", "pretrained"], strict=True):
        each.config["encoder"] = {"name": name}
    text = morvant_table2.MorvantTable2().write(results, tmp_path)
    assert "Table 2.2: a → b, encoder=pretrained\n" in text
    assert pd.read_csv(tmp_path / "table2_2.csv")["car"].tolist() == [1.5, 0.9]
