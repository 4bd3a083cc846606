"""The run's verdict. It reads no target label but an audit's; only the advice says where measured labels disagree."""

import numpy as np
import pandas as pd

from daframe.diagnostics.findings import Finding
from daframe.diagnostics.verdict import HEADLINES, SOUND, UNRELIABLE, Evidence, judge
from daframe.experiment.context import Run
from daframe.preparation import SERIOUS


def evaluate(run: Run) -> None:
    """Log `verdict/level` (0 unreliable, 1 use with care, 2 sound), the texts `verdict...` and the table of reasons."""
    result, metrics = run.result, run.result.metrics
    audited = "accuracy/audit" in metrics
    name = "accuracy/audit" if audited else "accuracy/target_estimate"
    accuracy = None
    if name in metrics:
        accuracy = metrics[name], metrics.get(f"{name}_low", 0.0), metrics.get(f"{name}_high", 1.0)
    findings = [Finding(*row) for row in result.tables["findings"].itertuples(index=False)]
    balance, handled = result.tables["class_balance"], result.tables["handled"]
    level, reasons = judge(
        Evidence(
            accuracy,
            audited,
            metrics.get("accuracy/constant_audit", metrics.get("accuracy/constant_estimate")),
            metrics.get("agreement/no_adaptation"),
            metrics.get("shift/outside_support"),
            unpredicted=balance.loc[balance["predicted"] == 0, "target"].sum(),
            one_class=len(run.predicted) > 1 and np.ptp(run.predicted) == 0,
            costly=run.decision.costs is not None,
            findings=findings,
            serious=[(kind, column) for kind, column, _ in handled.itertuples(index=False) if kind in SERIOUS],
        )
    )
    result.log("verdict/level", level)
    result.tables["verdict"] = pd.DataFrame({"text": reasons})
    result.texts["verdict/headline"] = HEADLINES[level]
    result.texts["verdict"] = " ".join([HEADLINES[level], *reasons])
    result.texts["verdict/advice"] = _advice(run, level, audited, findings)


def _advice(run: Run, level: int, audited: bool, findings: list[Finding]) -> str:
    steps, kinds = [], {finding.kind for finding in findings}
    metrics = run.result.metrics
    measured = metrics.get("accuracy/target")
    if measured is not None and measured < metrics.get("accuracy/target_estimate_low", 0):
        steps.append(
            f"The target's own labels, which the verdict doesn't use, contradict the estimate with {measured:.0%}."
        )
    elif measured is not None and level > UNRELIABLE and measured <= metrics.get("accuracy/constant", 0):
        steps.append("The target's own labels, which this verdict doesn't use, show no gain over a constant guess.")
    if run.config.get("dataset", {}).get("name") == "files" and level < SOUND:
        if "empty_source" in kinds:
            steps.append("Leave out the columns that the source lacks with dataset.drop.")
        if "placeholder" in kinds:
            steps.append("Check the suspected placeholders, and blank them in the files.")
    if "estimated_balance" in kinds and not audited:
        steps.append("If you know the target's class shares, set decision.class_shares.")
    if "to_label" in run.result.tables:
        if not audited and measured is None:
            steps.append("To be sure, fill in the run's to_label.csv and run again with labels.file set to it.")
        elif audited and level < SOUND:
            steps.append("More audit labels narrow the interval; labels.use=fit spends them on improving the model.")
    return " ".join(steps)
