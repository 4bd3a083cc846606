"""The run's verdict. It reads no target label but an audit's; only the advice says where measured labels disagree."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from daframe.diagnostics.findings import Finding
from daframe.diagnostics.verdict import HEADLINES, POOR_AUC, SOUND, UNRELIABLE, Evidence, Interval, judge
from daframe.experiment.context import Run
from daframe.preparation import SERIOUS


def evaluate(run: Run) -> None:
    """Log `verdict/level` (0 unreliable, 1 use with care, 2 sound), the texts `verdict...` and the table of reasons."""
    result, evidence = run.result, _evidence(run)
    level, reasons = judge(evidence)
    result.log("verdict/level", level)
    result.tables["verdict"] = pd.DataFrame({"text": reasons})
    result.texts["verdict/headline"] = HEADLINES[level]
    result.texts["verdict"] = " ".join([HEADLINES[level], *reasons])
    result.texts["verdict/advice"] = " ".join([*_contradictions(run, level), *_advice(run, level, evidence)])


def _evidence(run: Run) -> Evidence:
    metrics, tables = run.result.metrics, run.result.tables
    audited, balance = "accuracy/audit" in metrics, tables["class_balance"]
    # For another method, the agreement is with the default learners, and no measure of what adapting did.
    adapts = hasattr(run.method, "predict_unadapted") and not run.decision.adjusted
    return Evidence(
        _interval(metrics, "accuracy/audit" if audited else "accuracy/target_estimate"),
        audited,
        metrics.get("accuracy/constant_audit", metrics.get("accuracy/constant_estimate")),
        metrics.get("agreement/no_adaptation") if adapts else None,
        metrics.get("shift/outside_support"),
        unpredicted=balance.loc[balance["predicted"] == 0, "target"].sum(),
        one_class=len(run.predicted) > 1 and np.ptp(run.predicted) == 0,
        costly=run.decision.costs is not None or getattr(run.method, "class_weight", None) is not None,
        findings=[Finding(*row) for row in tables["findings"].itertuples(index=False)],
        serious=[(kind, column) for kind, column, _ in tables["handled"].itertuples(index=False) if kind in SERIOUS],
        auc=_interval(metrics, "auc/target_estimate"),
        cost=None if audited else _interval(metrics, "cost/target_estimate"),
        constant_cost=metrics.get("cost/constant_estimate"),
        rare_recall=None if run.predictor.estimate is None else run.predictor.estimate.rare_recall(),
        novel=float(run.novel.mean()),
    )


def _interval(metrics: Mapping[str, float], name: str) -> Interval | None:
    if name not in metrics:
        return None
    return metrics[name], metrics.get(f"{name}_low", 0.0), metrics.get(f"{name}_high", 1.0)


def _contradictions(run: Run, level: int) -> list[str]:
    metrics = run.result.metrics
    measured = metrics.get("accuracy/target")
    if measured is not None and measured < metrics.get("accuracy/target_estimate_low", 0):
        return [f"The target's own labels, which the verdict doesn't use, contradict the estimate with {measured:.0%}."]
    no_gain = measured is not None and measured <= metrics.get("accuracy/constant", 0)
    if no_gain and level > UNRELIABLE and metrics.get("auc/target", 0) < POOR_AUC:
        return ["The target's own labels, which this verdict doesn't use, show no gain over a constant guess."]
    return []


def _advice(run: Run, level: int, evidence: Evidence) -> list[str]:
    """Only a run that fits a model from a config has the keys that this names."""
    if run.assessed or "dataset" not in run.config:
        return []
    steps, kinds, audited = [], {finding.kind for finding in evidence.findings}, evidence.audited
    if run.config["dataset"].get("name") == "files" and level < SOUND:
        if "empty_source" in kinds:
            steps.append("Leave out the columns that the source lacks with dataset.drop.")
        if "placeholder" in kinds:
            steps.append("Check the suspected placeholders, and blank them in the files.")
    if "estimated_balance" in kinds and not audited:
        steps.append("If you know the target's class shares, set decision.class_shares.")
    if evidence.ranks and evidence.finds_too_few:
        steps.append("To find more of the rarer rows, say what missing one costs with decision.costs.")
    if "to_label" in run.result.tables:
        if not audited and "accuracy/target" not in run.result.metrics:
            steps.append("To be sure, fill in the run's to_label.csv and run again with labels.file set to it.")
        elif audited and level < SOUND:
            steps.append("More audit labels narrow the interval; labels.use=fit spends them on improving the model.")
    return steps
