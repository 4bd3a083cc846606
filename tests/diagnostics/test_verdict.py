import pytest

from daframe.diagnostics.findings import Finding
from daframe.diagnostics.verdict import CAREFUL, SOUND, UNRELIABLE, Evidence, judge

GOOD = {"accuracy": (0.92, 0.85, 0.99), "constant": 0.5, "agreement": 0.95, "outside": 0.1}
LOANS = {"accuracy": (0.95, 0.92, 0.97), "constant": 0.95, "auc": (0.78, 0.7, 0.85)}
COSTS = LOANS | {"accuracy": (0.7, 0.65, 0.75), "costly": True, "constant_cost": 0.95}


@pytest.mark.parametrize(
    ("change", "level", "reason"),
    [
        ({}, SOUND, "clearly above"),
        ({"accuracy": None}, CAREFUL, "could not be estimated"),
        ({"accuracy": (0.7, 0.6, 0.8), "constant": 0.75}, UNRELIABLE, "no better than the 75%"),
        ({"accuracy": (0.7, 0.6, 0.8), "constant": 0.75, "costly": True}, CAREFUL, "on purpose"),
        ({"accuracy": (0.5, 0.4, 0.6), "constant": 0.1}, UNRELIABLE, "50% of the predictions are wrong"),
        ({"accuracy": (0.75, 0.45, 0.95), "constant": 0.1}, CAREFUL, "up to 55%"),
        ({"accuracy": (0.92, 0.78, 0.99)}, CAREFUL, "rough"),
        ({"accuracy": (0.7, 0.6, 0.8), "constant": 0.1}, CAREFUL, "up to 40%"),
        ({"constant": 0.86}, CAREFUL, "may be no better"),
        ({"one_class": True}, UNRELIABLE, "the same class"),
        ({"unpredicted": 0.2}, CAREFUL, "never predicted"),
        ({"findings": [Finding("training_rows", 1, "Seen before.")]}, CAREFUL, "Seen before."),
        ({"outside": 0.9}, SOUND, "clearly above"),
        ({"novel": 0.3}, CAREFUL, "new class"),
        ({"novel": 0.3, "audited": True}, SOUND, "audited"),
        (LOANS | {"one_class": True}, CAREFUL, "the same class"),
        (LOANS | {"rare_recall": 0.05}, CAREFUL, "Only about 5%"),
        (LOANS | {"rare_recall": 0.6}, SOUND, "a good ranking"),
        (LOANS | {"auc": (0.55, 0.5, 0.6)}, UNRELIABLE, "by chance"),
        (COSTS | {"cost": (0.5, 0.4, 0.6)}, SOUND, "a good ranking"),
        (COSTS | {"cost": (0.7, 0.4, 1.0)}, CAREFUL, "may be no less than the 0.95"),
        (COSTS | {"cost": (0.9, 0.8, 1.0)}, CAREFUL, "hardly less"),
        ({"findings": [Finding("placeholder", 0.25, "")]}, CAREFUL, "placeholder"),
        ({"findings": [Finding("placeholder", 0.005, "")]}, SOUND, "clearly above"),
    ],
)
def test_the_gravest_reason_sets_the_level_and_comes_first(change, level, reason):
    verdict = judge(Evidence(**GOOD | change))
    assert verdict.level == level
    assert reason in verdict.reasons[0]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"findings": [Finding("estimated_balance", 0.3, "")]}, "can look the same"),
        ({"agreement": 0.5}, "changed 50%"),
        ({"outside": 0.9}, "unlike any"),
    ],
)
def test_a_shift_is_named_as_the_cause_of_a_wide_interval_only(change, cause):
    assert cause in judge(Evidence(**GOOD | change | {"accuracy": (0.9, 0.7, 0.99)})).reasons[-1]
    assert cause not in " ".join(judge(Evidence(**GOOD | change)).reasons)
