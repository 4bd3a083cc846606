"""A plain judgement of a result, from evidence that needs no target labels but an audit's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from daframe.diagnostics.findings import Finding, column_name, named

UNRELIABLE, CAREFUL, SOUND = range(3)
HEADLINES = {UNRELIABLE: "Don't rely on this.", CAREFUL: "Use with care.", SOUND: "This looks sound."}

#: The least gain over a constant guess that makes a model worth having, as a share of the guess's errors.
MIN_GAIN = 0.1
#: A sound result is at least this accurate at the low end of its interval.
SOUND_ACCURACY = 0.7
MIN_AGREEMENT = 0.7
MAX_OUTSIDE = 0.5
#: A flaw in the data matters if it touches this share of a domain's rows.
FLAW_SHARE = 0.1
_FLAWS = {
    "empty_target": "columns that are almost empty in the target",
    "empty_source": "columns that are almost empty in the source",
    "placeholder": "suspected placeholder values",
    "unseen": "categories that the source never had",
}
_SERIOUS = {
    "leak": "The source's label leaks into {}, so check how its other columns were made too.",
    "suspected_leak": "The label may leak into {}, which would make every figure here too good.",
    "lost": "The model had to do without {}, which the target lacks.",
}


@dataclass(frozen=True)
class Evidence:
    """What a verdict rests on. Anything may be unknown.

    Attributes
    ----------
    accuracy
        The target accuracy and the ends of its interval; `audited` if they come from a random labelled sample.
    constant
        The accuracy of always answering the target's commonest class; on the audit's rows if there is one.
    agreement, outside
        The shares of target rows that an unadapted model classes alike, and that are outside the source's support.
    unpredicted
        The estimated share of the target that belongs to classes which no row is given.
    one_class
        Every target row gets the same prediction.
    costly
        The predictions minimise given costs rather than the number of errors.
    serious
        The kind and column of each finding of the preparation that no treatment makes up for, such as a leak.
    """

    accuracy: tuple[float, float, float] | None = None
    audited: bool = False
    constant: float | None = None
    agreement: float | None = None
    outside: float | None = None
    unpredicted: float = 0.0
    one_class: bool = False
    costly: bool = False
    findings: Sequence[Finding] = ()
    serious: Sequence[tuple[str, str]] = ()


class Verdict(NamedTuple):
    level: int
    reasons: list[str]


def judge(evidence: Evidence) -> Verdict:
    """The lowest level that any reason calls for, with the reasons, gravest first."""
    reasons = _accuracy_reasons(evidence)
    if evidence.one_class:
        reasons.append((UNRELIABLE, "Every target row gets the same class."))
    elif evidence.unpredicted >= FLAW_SHARE:
        reasons.append(
            (CAREFUL, f"Classes that make up about {evidence.unpredicted:.0%} of the target are never predicted.")
        )
    reasons += [(CAREFUL, text) for text in _serious_reasons(evidence)]
    # An audit measures the accuracy, so what would only make an estimate doubtful no longer counts.
    if not evidence.audited:
        reasons += [(CAREFUL, doubt) for doubt in _doubts(evidence)]
    reasons.sort(key=lambda reason: reason[0])
    return Verdict(reasons[0][0], [text for _, text in reasons])


def _accuracy_reasons(evidence: Evidence) -> list[tuple[int, str]]:
    if evidence.accuracy is None:
        return [(CAREFUL, "The accuracy on the target could not be estimated.")]
    (value, low, high), constant = evidence.accuracy, evidence.constant
    stated = f"The {'audited' if evidence.audited else 'estimated'} accuracy, {value:.0%} ({low:.0%} to {high:.0%}),"
    guess = f"the {constant or 0:.0%} of always answering the commonest class"
    if evidence.audited:
        guess += " on those rows"
    poor, aside = UNRELIABLE, ""
    if evidence.costly:
        poor, aside = CAREFUL, " The given costs or threshold trade accuracy away on purpose."
    # On an audit's few rows, a guess can draw level by luck.
    if constant is not None and (high if evidence.audited else value) <= constant + MIN_GAIN * (1 - constant):
        return [(poor, f"{stated} is {'hardly' if value > constant else 'no'} better than {guess}.{aside}")]
    if low < 0.5:
        return [(poor, f"{stated} leaves open that most predictions are wrong.{aside}")]
    if constant is not None and low <= constant:
        return [(CAREFUL, f"{stated} may be no better than {guess}.")]
    if low < SOUND_ACCURACY:
        return [(CAREFUL, f"{stated} means that up to {1 - low:.0%} of the predictions may be wrong.")]
    return [(SOUND, f"{stated} is {'high' if constant is None else f'clearly above {guess}'}.")]


def _serious_reasons(evidence: Evidence) -> list[str]:
    """An audit measures the accuracy without a lost column, but settles no leak: its rows may leak too."""
    reasons = []
    for kind, sentence in _SERIOUS.items():
        columns = [column_name(column) for found, column in evidence.serious if found == kind]
        if columns and not (kind == "lost" and evidence.audited):
            reasons.append(sentence.format(named(columns)))
    return reasons


def _doubts(evidence: Evidence) -> list[str]:
    doubts = []
    flaws = dict.fromkeys(
        _FLAWS[kind] for kind, share, _ in evidence.findings if kind in _FLAWS and share >= FLAW_SHARE
    )
    if flaws:
        doubts.append(f"The data has {', and '.join(flaws)}.")
    if any(finding.kind == "estimated_balance" for finding in evidence.findings):
        doubts.append("The class balance seems to have changed, but a drift of the measurements can look the same.")
    if evidence.outside is not None and evidence.outside > MAX_OUTSIDE:
        doubts.append(f"{evidence.outside:.0%} of the target's rows are unlike any in the source.")
    if evidence.agreement is not None and evidence.agreement < MIN_AGREEMENT:
        doubts.append(f"Adapting changed {1 - evidence.agreement:.0%} of the predictions, and no label confirms that.")
    return doubts
