import pytest

from daframe.diagnostics.findings import Finding
from daframe.diagnostics.verdict import CAREFUL, SOUND, UNRELIABLE, Evidence, judge

GOOD = {"accuracy": (0.92, 0.85, 0.99), "constant": 0.5, "agreement": 0.95, "outside": 0.1}


@pytest.mark.parametrize(
    ("change", "level", "reason"),
    [
        ({}, SOUND, "clearly above"),
        ({"accuracy": None}, CAREFUL, "could not be estimated"),
        ({"accuracy": (0.7, 0.6, 0.8), "constant": 0.75}, UNRELIABLE, "no better than the 75%"),
        ({"accuracy": (0.7, 0.6, 0.8), "constant": 0.75, "costly": True}, CAREFUL, "on purpose"),
        ({"accuracy": (0.6, 0.4, 0.8), "constant": 0.1}, UNRELIABLE, "most predictions are wrong"),
        ({"accuracy": (0.7, 0.6, 0.8), "constant": 0.1}, CAREFUL, "up to 40%"),
        ({"constant": 0.86}, CAREFUL, "may be no better"),
        ({"one_class": True}, UNRELIABLE, "the same class"),
        ({"unpredicted": 0.2}, CAREFUL, "never predicted"),
        ({"findings": [Finding("estimated_balance", 0.3, "")]}, CAREFUL, "can look the same"),
        ({"findings": [Finding("given_balance", 0.3, "")]}, SOUND, "clearly above"),
        ({"agreement": 0.5}, CAREFUL, "changed 50%"),
        ({"outside": 0.9}, CAREFUL, "unlike any"),
        ({"outside": 0.9, "audited": True}, SOUND, "audited"),
        ({"findings": [Finding("placeholder", 0.25, "")]}, CAREFUL, "placeholder"),
        ({"findings": [Finding("placeholder", 0.005, "")]}, SOUND, "clearly above"),
    ],
)
def test_the_gravest_reason_sets_the_level_and_comes_first(change, level, reason):
    verdict = judge(Evidence(**GOOD | change))
    assert verdict.level == level
    assert reason in verdict.reasons[0]
