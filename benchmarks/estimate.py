"""The estimate's error, coverage and width against three baselines, with its constants fitted without each family.

    python benchmarks/estimate.py FOLDER [--seed 0]      (needs DAFRAME_DATA and the extra `encoders`)

FOLDER keeps the encoded texts and photos, and each task's fitted models; empty its `fits` when the method changes.
Any FAMILY_DOMAIN.npz in it, with arrays X and y, is a domain of texts. Figures are in points, and means over tasks.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import product
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from estimate_cases import LABELLED, Case, Fitted, cases, fit_models
from scipy.optimize import minimize
from scipy.special import softmax

from daframe.diagnostics.measures import Labelled
from daframe.diagnostics.verdict import HEADLINES, SOUND, Evidence, judge
from daframe.methods.adaptive.calibration import Calibration
from daframe.methods.adaptive.classifier import _sharpness
from daframe.methods.adaptive.estimate import AccuracyEstimate, estimate
from daframe.methods.adaptive.expected import GOOD_SIDE, NORMAL_90, SPREADS, angle
from daframe.methods.adaptive.posterior import FITTED, Accounts, Constants, Posterior, accuracy, from_scores
from daframe.methods.labels import encode_as
from daframe.probabilities import reweigh

#: The values that each of the posterior's constants is chosen from.
CHOICES = {
    "other_shares": (0.15, 0.3, 0.45),
    "overruled": (0.3, 0.6),
    "mixed": (0.15, 0.3, 0.5),
    "independence": (0.15, 0.25, 0.4),
    "noise": (0.5, 1, 1.5, 2),
}
SHAPES = [replace(FITTED, **dict(zip(CHOICES, values, strict=True))) for values in product(*CHOICES.values())]
DOUBTS = ("unseen", "ambiguity", "change")
#: Intervals are fitted to cover this much, as a family that is left out is covered less.
AIMED_COVERAGE = 0.945
BASELINES = ("source validation", "CBPE", "ATC")


class Trial:
    """One model on one task. `scores only` is the boosting model without the rows' features."""

    def __init__(self, case: Case, model: str, fitted: Fitted) -> None:
        task, self.model, self.case = fitted.adaptation.task, model, case
        self.accounts, self.probabilities = Accounts.of(fitted.adaptation), fitted.target[task.target_rows]
        self.predicted = self.probabilities.argmax(axis=1)
        self.y = encode_as(case.y_target, task.classes[np.argsort(task.class_order)])[task.target_rows]
        self.truth = np.mean(self.y == self.predicted)

        source_cv = np.mean(fitted.held_out.argmax(axis=1) == fitted.y_held_out)
        calibration = Calibration.fit(fitted.held_out, np.eye(len(task.classes))[fitted.y_held_out])
        self.own = from_scores(calibration, self.probabilities, source_cv, len(fitted.y_held_out))
        threshold = np.quantile(fitted.held_out.max(axis=1), 1 - source_cv)
        self.baselines = {
            "source validation": source_cv,
            "CBPE": accuracy(calibration(self.probabilities), self.predicted),
            "ATC": np.mean(self.probabilities.max(axis=1) > threshold),
        }

    def posterior(self, constants: Constants) -> Posterior:
        if self.model == "scores only":
            return self.own
        if self.model == "boosting":
            return self.accounts.combined(self.own, constants)
        return self.accounts.posterior(constants)

    def value(self, constants: Constants) -> float:
        return accuracy(self.posterior(constants).probabilities, self.predicted)

    @cached_property
    def doubt_terms(self) -> np.ndarray:
        none = replace(FITTED, **dict.fromkeys(DOUBTS, 0))
        return np.array([self.posterior(replace(none, **{name: 1})).doubt for name in DOUBTS])

    def rows(self, constants: Constants) -> Iterator[dict]:
        probabilities, case = self.probabilities, self.case
        if self.model in ("adaptive", LABELLED):
            scores = np.log(reweigh(probabilities))
            probabilities = softmax(_sharpness(scores, self.value(constants)) * scores, axis=1)
        positive = int(np.unique(case.y, return_counts=True)[1].argmin()) if probabilities.shape[1] == 2 else None
        truth = Labelled(self.y, self.predicted, probabilities, positive).scores()
        estimated = estimate(self.posterior(constants), probabilities, self.predicted)
        found, verdict = estimated.metrics(positive), self._verdict(estimated, truth["auc"])
        for metric, (value, low, high) in found.items():
            if not np.isnan(truth[metric]):
                row = {"model": self.model, "group": case.group, "shift": case.shift, "metric": metric}
                row |= {"error": abs(value - truth[metric]), "coverage": low <= truth[metric] <= high}
                row |= {"width": high - low, "truth": truth[metric]} | verdict
                yield row | {name: abs(each - self.truth) for name, each in self.baselines.items()}

    def _verdict(self, found: AccuracyEstimate, auc: float) -> dict:
        """From the estimates alone. A run's findings about the data can only lower it."""
        evidence = Evidence(
            (found.value, found.low, found.high),
            constant=found.shares.max(),
            one_class=np.ptp(self.predicted) == 0,
            auc=found.metrics()["auc"],
            rare_recall=found.rare_recall(),
        )
        level, constant = judge(evidence).level, np.bincount(self.y).max() / len(self.y)
        held = self.truth >= found.value - 0.05
        good = held and self.truth >= max(0.8, constant + (1 - constant) / 4)
        poor = self.truth < 0.6 or auc < 0.65
        return {"verdict": HEADLINES[level], "sound": level == SOUND, "held": held, "good": good, "poor": poor}


def trials(folder: Path, seed: int) -> Iterator[Trial]:
    (fits := folder / "fits" / str(seed)).mkdir(parents=True, exist_ok=True)
    for index, case in enumerate(cases(folder, seed)):
        if not (path := fits / f"{index:03}.joblib").exists():
            joblib.dump(fit_models(case), path)
        yield from trials_of(case, joblib.load(path))


def trials_of(case: Case, models: dict[str, Fitted]) -> list[Trial]:
    if "boosting" in models:
        models = models | {"scores only": models["boosting"]}
    return [Trial(case._replace(X=None, X_target=None), name, fitted) for name, fitted in models.items()]


def fit_constants(found: list[Trial]) -> dict[str | None, Constants]:
    """For each family, the constants that suit the others; for None, those that suit all. Groups count alike."""
    found = [trial for trial in found if trial.model not in ("scores only", LABELLED)]
    keys = pd.DataFrame([(trial.case.group, trial.case.family, trial.model) for trial in found])
    weights = 1 / keys.groupby([0, 2])[1].transform("size").to_numpy()
    values, truth = np.array([[trial.value(shape) for trial in found] for shape in SHAPES]), [t.truth for t in found]
    terms = np.array([trial.doubt_terms for trial in found])
    noise = np.array([NORMAL_90**2 / (4 * trial.own.size) for trial in found])

    def pinball(factors: np.ndarray, errors: np.ndarray, weights: np.ndarray) -> float:
        spread = (terms @ factors) * np.where(errors > 0, 1, GOOD_SIDE)
        excess = abs(errors) - np.sqrt(spread**2 + noise)
        # Rounded at its corner, so that it has a gradient.
        return weights @ (AIMED_COVERAGE * excess + np.logaddexp(0, -200 * excess) / 200)

    # One row a family, and one column a shape.
    losses = pd.DataFrame((abs(values - truth) * weights).T).groupby(keys[1]).sum()
    fitted = {}
    for family in [None, *losses.index]:
        others = losses[losses.index != family]
        # The doubt must cover the errors on a new family, so each family's are those of the shape chosen without it.
        shapes = keys[1].map((others.sum() - others).idxmin(axis=1)).fillna(0).astype(int)
        errors = angle(values[shapes, np.arange(len(found))]) - angle(np.array(truth))
        kept, start = weights * (keys[1] != family).to_numpy(), np.full(len(DOUBTS), 0.1)
        factors = minimize(pinball, start, (errors, kept), bounds=[(0, None)] * len(DOUBTS)).x.round(3).tolist()
        fitted[family] = replace(SHAPES[others.sum().idxmin()], **dict(zip(DOUBTS, factors, strict=True)))
    return fitted


def report(found: list[Trial]) -> None:
    fitted = fit_constants(found)
    print(f"Fitted on all families: {fitted[None]}\nShipped: {FITTED}\n{SPREADS}")
    columns = ["error", "coverage", "width", *BASELINES]
    for title, constants in ("Each family left out", fitted), ("Shipped constants", {}):
        rows = pd.DataFrame(row for trial in found for row in trial.rows(constants.get(trial.case.family, FITTED)))
        accuracies = rows[rows["metric"] == "accuracy"]
        _show(f"{title}: accuracy", accuracies.groupby(["model", "group"], sort=False), columns)
        _show("By shift, adaptive", accuracies[accuracies["model"] == "adaptive"].groupby("shift"), columns)
        _show("By verdict", accuracies.groupby(["model", "verdict"]), ["held", "poor", "truth"])
        _show("Sound, of the good", accuracies[accuracies["good"]].groupby("model"), ["sound"])
        _show("By metric", rows.groupby(["model", "metric"], sort=False), columns[:3])
    briers = rows[(rows["metric"] == "brier") & (rows["shift"] == "natural")]
    _show("Brier score on the natural tasks", briers.groupby(["model", "group"], sort=False), ["truth"])


def _show(title: str, groups, columns: list[str]) -> None:
    table = (100 * groups[columns].mean()).round(1).assign(tasks=groups.size())
    print(f"\n{title}\n{table.sort_index(level=0, sort_remaining=False).to_string()}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    report(list(trials(arguments.folder, arguments.seed)))
