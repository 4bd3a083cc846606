"""The label-free estimate of the target's accuracy and class shares."""

import numpy as np
import pandas as pd

from daframe.diagnostics.accuracy import AccuracyEstimate, estimate_accuracy
from daframe.experiment import decisions
from daframe.experiment.context import Run


def evaluate(run: Run) -> None:
    """Log the estimate with its interval, what it should be read against, and the table `class_shares`."""
    task, result = run.task, run.result
    known_shares = decisions.given_shares(run.config, task)
    estimate = getattr(run.method, "estimate_", None)
    # Costs or known shares change the predictions after the method has estimated the accuracy of its own.
    if not isinstance(estimate, AccuracyEstimate) or run.decision.adjusted:
        estimate = estimate_accuracy(task, run.predicted, known_shares)
    result.log("accuracy/target_estimate", estimate.value)
    result.log("accuracy/target_estimate_low", estimate.low)
    result.log("accuracy/target_estimate_high", estimate.high)
    result.log("accuracy/source_cv", estimate.source_cv)
    result.log("accuracy/constant_estimate", estimate.shares.max())
    result.log("agreement/no_adaptation", estimate.agreement)
    result.texts["accuracy/source_cv"] = (
        "The accuracy of the default learners on held-out source rows: what could be expected without a shift."
    )
    counts = np.bincount(task.y, minlength=len(task.classes))
    result.tables["class_shares"] = pd.DataFrame(
        {"class": task.classes, "source": counts / counts.sum(), "target_estimate": estimate.shares}
    )
