"""A plain judgement of a result, from evidence that needs no target labels but an audit's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from daframe.diagnostics.findings import Finding
from daframe.methods.adaptive.expected import Interval
from daframe.wording import column_name, named

UNRELIABLE, CAREFUL, SOUND = range(3)
HEADLINES = {UNRELIABLE: "Don't rely on this.", CAREFUL: "Use with care.", SOUND: "This looks sound."}

#: The least gain over a constant guess that makes a model worth having, as a share of the guess's errors or costs.
MIN_GAIN = 0.1
#: Below the first accuracy or AUC a model is of little use. A sound one has the second at its interval's low end.
POOR_ACCURACY, SOUND_ACCURACY = 0.55, 0.75
POOR_AUC, SOUND_AUC = 0.6, 0.65
#: A sound estimate's interval ends at most this far below it.
MAX_SHORTFALL = 0.11
#: If one class has this share of the target, accuracy says little and the ranking is judged.
UNBALANCED = 0.75
#: Without costs, a sound model finds at least this share of the rarer classes' rows.
MIN_RECALL = 0.3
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
#: The findings that make an estimate void, and whose own text says why.
_VOIDING = ("training_rows", "unconverted_units")

Reason = tuple[int, str]


@dataclass(frozen=True)
class Evidence:
    """What a verdict rests on. Anything may be unknown.

    Attributes
    ----------
    accuracy, audited
        The target accuracy and the ends of its interval; `audited` if they come from a random labelled sample.
    constant
        The accuracy of always answering the target's commonest class; on the audit's rows if there is one.
    agreement, outside
        The shares of target rows that get the same class without adapting, and that are outside the source's support.
    unpredicted
        The estimated share of the target that belongs to classes which no row is given.
    one_class
        Every target row gets the same prediction.
    costly
        The predictions minimise given costs rather than the number of errors.
    serious
        The kind and column of each finding of the preparation that no treatment makes up for, such as a leak.
    auc, cost, constant_cost
        The estimated AUC, the estimated mean cost of a row, and that of the cheapest constant answer.
    rare_recall
        The estimated share that is found of the rows of all classes but the commonest.
    novel
        The share of target rows that are unlike every class of the source.
    findings
        What differs between the domains, as from `column_findings`.
    """

    accuracy: Interval | None = None
    audited: bool = False
    constant: float | None = None
    agreement: float | None = None
    outside: float | None = None
    unpredicted: float = 0.0
    one_class: bool = False
    costly: bool = False
    findings: Sequence[Finding] = ()
    serious: Sequence[tuple[str, str]] = ()
    auc: Interval | None = None
    cost: Interval | None = None
    constant_cost: float | None = None
    rare_recall: float | None = None
    novel: float = 0.0

    @property
    def ranks(self) -> bool:
        """Whether the probabilities order the rows usefully, whatever classes are predicted."""
        return self.auc is not None and self.auc[0] >= POOR_AUC

    @property
    def finds_too_few(self) -> bool:
        return not self.costly and self.rare_recall is not None and self.rare_recall < MIN_RECALL


class Verdict(NamedTuple):
    level: int
    reasons: list[str]


def judge(evidence: Evidence) -> Verdict:
    """Judge how far a result can be relied on.

    Parameters
    ----------
    evidence : Evidence

    Returns
    -------
    level : int
        The lowest that any reason calls for: `UNRELIABLE`, `CAREFUL` or `SOUND`.
    reasons : list of str
        The gravest first.
    """
    reasons = [(CAREFUL, text) for text in _serious_reasons(evidence)]
    # An audit measures the accuracy, so what would only make an estimate doubtful no longer counts.
    if not evidence.audited:
        reasons += [(CAREFUL, doubt) for doubt in _doubts(evidence)]
    reasons = [*_quality_reasons(evidence), *_class_reasons(evidence), *reasons]
    reasons.sort(key=lambda reason: reason[0])
    return Verdict(reasons[0][0], [text for _, text in reasons])


def _quality_reasons(evidence: Evidence) -> list[Reason]:
    if evidence.accuracy is None:
        return [(CAREFUL, "The accuracy on the target could not be estimated.")]
    value, low, high = evidence.accuracy
    if evidence.auc is not None and evidence.cost is not None and evidence.constant_cost is not None:
        reasons = [_ranking_reason(evidence.auc), _cost_reason(evidence.cost, evidence.constant_cost, evidence.ranks)]
    elif evidence.auc is not None and not evidence.audited and (evidence.constant or 0) >= UNBALANCED:
        level, text = _ranking_reason(evidence.auc)
        reasons = [(level, f"One class has {evidence.constant:.0%} of the target, so accuracy says little. {text}")]
        if low < SOUND_ACCURACY and not evidence.costly:
            reasons.append((CAREFUL, f"Up to {1 - low:.0%} of the predictions may be wrong."))
    else:
        reasons = [_accuracy_reason(evidence, evidence.accuracy)]
    if not evidence.audited and value - low > MAX_SHORTFALL:
        if all(level == SOUND for level, _ in reasons):
            reasons.append((CAREFUL, f"The estimate is rough: the accuracy may be from {low:.0%} to {high:.0%}."))
        reasons += [(CAREFUL, cause) for cause in _causes(evidence)]
    return reasons


def _accuracy_reason(evidence: Evidence, accuracy: Interval) -> Reason:
    (value, low, high), constant = accuracy, evidence.constant
    stated = f"The {'audited' if evidence.audited else 'estimated'} accuracy, {value:.0%} ({low:.0%} to {high:.0%}),"
    guess = f"the {constant or 0:.0%} of always answering the commonest class"
    if evidence.audited:
        guess += " on those rows"
    poor, aside = UNRELIABLE, ""
    if evidence.costly:
        poor, aside = CAREFUL, " The given costs or threshold trade accuracy away on purpose."
    if value < POOR_ACCURACY and (constant is None or value > constant):
        return poor, f"{stated} means that {1 - value:.0%} of the predictions are wrong.{aside}"
    # On an audit's few rows, a guess can draw level by luck.
    if constant is not None and (high if evidence.audited else value) <= constant + MIN_GAIN * (1 - constant):
        # A small gain may come from unequal classes, but a loss means that the classes given are wrong.
        level = CAREFUL if evidence.ranks and high > constant else poor
        return level, f"{stated} is {'hardly' if value > constant else 'no'} better than {guess}.{aside}"
    if constant is not None and low <= constant:
        return CAREFUL, f"{stated} may be no better than {guess}."
    if low < SOUND_ACCURACY:
        return CAREFUL, f"{stated} means that up to {1 - low:.0%} of the predictions may be wrong."
    return SOUND, f"{stated} is {'high' if constant is None else f'clearly above {guess}'}."


def _ranking_reason(auc: Interval) -> Reason:
    value, low, high = auc
    stated = f"The estimated AUC, {value:.2f} ({low:.2f} to {high:.2f}),"
    if value < POOR_AUC:
        return UNRELIABLE, f"{stated} means that the rows are ranked little better than by chance."
    if low < SOUND_AUC:
        return CAREFUL, f"{stated} shows a useful ranking, which may be a weak one."
    return SOUND, f"{stated} shows a good ranking."


def _cost_reason(cost: Interval, constant: float, ranks: bool) -> Reason:
    value, low, high = cost
    stated = f"The estimated cost of a row, {value:.3g} ({low:.3g} to {high:.3g}),"
    guess = f"the {constant:.3g} of the cheapest constant answer"
    if value >= (1 - MIN_GAIN) * constant:
        level = CAREFUL if ranks else UNRELIABLE
        return level, f"{stated} is {'hardly' if value < constant else 'no'} less than {guess}."
    if high >= constant:
        return CAREFUL, f"{stated} may be no less than {guess}."
    return SOUND, f"{stated} is clearly less than {guess}."


def _class_reasons(evidence: Evidence) -> list[Reason]:
    if evidence.one_class:
        return [(CAREFUL if evidence.ranks else UNRELIABLE, "Every target row gets the same class.")]
    if evidence.unpredicted >= FLAW_SHARE:
        return [(CAREFUL, f"Classes that make up about {evidence.unpredicted:.0%} of the target are never predicted.")]
    if evidence.finds_too_few:
        return [(CAREFUL, f"Only about {evidence.rare_recall:.0%} of the rows outside the commonest class are found.")]
    return []


def _serious_reasons(evidence: Evidence) -> list[str]:
    """An audit measures the accuracy without a lost column, but settles no leak: its rows may leak too."""
    reasons = []
    for kind, sentence in _SERIOUS.items():
        columns = [column_name(column) for found, column in evidence.serious if found == kind]
        if columns and not (kind == "lost" and evidence.audited):
            reasons.append(sentence.format(named(columns)))
    return reasons


def _doubts(evidence: Evidence) -> list[str]:
    """What the estimate doesn't allow for."""
    doubts = [finding.text for finding in evidence.findings if finding.kind in _VOIDING]
    if evidence.novel >= FLAW_SHARE:
        doubts.append(
            f"{evidence.novel:.0%} of the target's rows are unlike every class of the source and unlike the target's "
            "other rows: they may be of a new class."
        )
    flaws = dict.fromkeys(
        _FLAWS[kind] for kind, share, _ in evidence.findings if kind in _FLAWS and share >= FLAW_SHARE
    )
    if flaws:
        doubts.append(f"The data has {', and '.join(flaws)}.")
    return doubts


def _causes(evidence: Evidence) -> list[str]:
    """Why an interval is wide. The interval allows for these, so they don't count against a narrow one."""
    causes = []
    if any(finding.kind == "estimated_balance" for finding in evidence.findings):
        causes.append("The class balance seems to have changed, but a drift of the measurements can look the same.")
    if evidence.outside is not None and evidence.outside > MAX_OUTSIDE:
        causes.append(f"{evidence.outside:.0%} of the target's rows are unlike any in the source.")
    if evidence.agreement is not None and evidence.agreement < MIN_AGREEMENT:
        causes.append(f"Adapting changed {1 - evidence.agreement:.0%} of the predictions, and no label confirms that.")
    return causes
