"""SKADA-bench's protocol: both domains are split, and several validators choose from the same fits.

It applies where `protocol.validators` is set. The seed draws the split, so a sweep over seeds repeats it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from daframe import registry
from daframe.arrays import Array, Rows
from daframe.datasets import Domains
from daframe.errors import DaframeError
from daframe.experiment.result import Result
from daframe.methods import Method
from daframe.methods.inputs import count_rows, take_rows
from daframe.methods.labels import encode_as
from daframe.methods.tuning.candidates import given_validator
from daframe.methods.tuning.search import Search
from daframe.methods.tuning.trials import CHOOSER, Trial, best_of
from daframe.task import NO_LABEL, Prepared, Task, decide
from daframe.validators import Candidate, Judge, Oracle, Scoring, Validator

ORACLE = "oracle"
SOURCE_TEST, TARGET_TEST = "accuracy/source_test", "accuracy/test"


@dataclass(frozen=True)
class SplitDomains(Domains):
    """Domains with held-out rows of the source too."""

    X_source_test: Rows | None = None
    y_source_test: Array | None = None


class HeldOutAccuracy(Validator):
    """The accuracy on rows that no fit sees. It is reported, and chooses nothing."""

    def __init__(self, rows: Prepared, y: Array, domain: str) -> None:
        self.rows = rows
        self.y = y
        self.domain = domain

    def judge(self, task: Task, scoring: Scoring) -> Judge:
        def score(candidate: Candidate) -> float:
            model = candidate.fit()[0].model
            assert model is not None
            return float(np.mean(decide(model.decision(self.rows, self.domain)) == self.y))

        return score


def applies(config: Mapping[str, Any]) -> bool:
    return (config.get("protocol") or {}).get("validators") is not None


def check(config: Mapping[str, Any]) -> None:
    settings = config["protocol"]
    if not settings["validators"]:
        raise DaframeError("protocol.validators must name a validator, such as [reverse].")
    for name in settings["validators"]:
        if registry.get("validator", name).oracle:
            raise DaframeError(f"protocol.validators lists {name}, which sees target labels. The oracle is always run.")
    if not 0 < settings["held_out"] < 1:
        raise DaframeError(f"protocol.held_out must be between 0 and 1, not {settings['held_out']!r}.")


def split(config: Mapping[str, Any], data: Domains) -> SplitDomains:
    """Set aside a share of each class of the source, and of the target, whose labels have no say in the draw."""
    if data.y_target is None or pd.isna(data.y_target).all():
        raise DaframeError("protocol.validators scores held-out target rows, so it needs the target's labels.")
    share, rng = config["protocol"]["held_out"], np.random.default_rng(config["seed"])
    source, source_test = _split_groups(pd.factorize(np.asarray(data.y))[0], share, rng)
    target, target_test = _split_groups(np.zeros(count_rows(data.X_target), dtype=int), share, rng)
    if not len(source_test) or not len(target_test):
        raise DaframeError(f"protocol.held_out={share} sets no row aside, as there are too few.")
    unused = ["The dataset's own test rows are left out: the protocol holds out a part of the target."]
    parts = vars(data) | {
        "X_source_test": take_rows(data.X, source_test),
        "y_source_test": take_rows(data.y, source_test),
    }
    return replace(
        SplitDomains(**parts),
        X=take_rows(data.X, source),
        y=take_rows(data.y, source),
        sources=None if data.sources is None else data.sources[source],
        X_target=take_rows(data.X_target, target),
        y_target=take_rows(data.y_target, target),
        X_test=take_rows(data.X_target, target_test),
        y_test=take_rows(data.y_target, target_test),
        file_rows=target + 1 if data.file_rows is None else data.file_rows[target],
        overlap=(1.0 if data.overlap is None else data.overlap) * max(share, 1 - share),
        notes=data.notes if data.X_test is None else data.notes + unused,
    )


def fit(config: Mapping[str, Any], data: Domains, method: Method, task: Task, result: Result) -> None:
    """Add the tables `candidates` and `protocol`, and fit the method as `validator`, or else the first one, chooses."""
    assert isinstance(data, SplitDomains)
    validators = {name: registry.make("validator", name) for name in config["protocol"]["validators"]}
    names, chooser = [*validators, ORACLE], next(iter(validators))
    if config.get("validator") and (given := given_validator(method)) is not None:
        chooser = next((name for name, each in validators.items() if repr(each) == repr(given)), CHOOSER)
        validators[chooser] = given
    search = Search(method, task)
    if len(search.variants) == 1 and not method.tunes_itself:
        # With nothing to choose, the fits on folds would change no result.
        validators = {name: registry.make("validator", "none") for name in validators}
        search.notes.append(f"The validators chose nothing: {registry.name_of(method)} has no grid.")
    validators |= {
        ORACLE: Oracle(data.y_target),
        SOURCE_TEST: _held_out(method, data.X_source_test, data.y_source_test, "source"),
        TARGET_TEST: _held_out(method, data.X_test, data.y_test, "target"),
    }
    trials = search.trials(validators, every_row=True)
    best_of(trials, TARGET_TEST)  # Raises the first candidate's error if none could be fitted.
    # A candidate that can't be fitted on all rows is no choice, however its folds did.
    trials = [trial if TARGET_TEST in trial.scores else _failed(trial, list(validators)) for trial in trials]
    if len(trials) > 1:
        search.fit_best(trials, chooser)
    else:
        search.fit(trials[0].values, trials[0].choice)
    search.warn()

    shown = [*(names if len(trials) > 1 else [ORACLE]), SOURCE_TEST, TARGET_TEST]
    result.tables["candidates"] = pd.DataFrame(
        trial.settings | {name: trial.scores.get(name, (np.nan,))[0] for name in shown} for trial in trials
    )
    result.tables["protocol"] = table = _choices(trials, names)
    result.log(SOURCE_TEST, best_of(trials, chooser).scores[SOURCE_TEST][0])
    for name, regret in zip(names[:-1], table["regret"], strict=False):
        result.log(f"regret/{name}", regret)


def _failed(trial: Trial, judges: list[str]) -> Trial:
    return replace(trial, scores={}, errors=dict.fromkeys(judges, trial.errors[TARGET_TEST]))


def _choices(trials: list[Trial], names: list[str]) -> pd.DataFrame:
    """For each validator, its candidate's row in `candidates`, held-out accuracies, and regret against the oracle."""
    rows = []
    for name in names:
        row: dict[str, Any] = {"validator": name, "oracle": name == ORACLE}
        if any(name in trial.scores for trial in trials):
            best = best_of(trials, name)
            row["candidate"] = next(place for place, trial in enumerate(trials) if trial is best)
            row |= {metric: best.scores[metric][0] for metric in (SOURCE_TEST, TARGET_TEST)}
        rows.append(row)
    table = pd.DataFrame(rows)
    return table.assign(regret=table[TARGET_TEST].iloc[-1] - table[TARGET_TEST])


def _held_out(method: Method, raw: Rows, labels: Any, domain: str) -> HeldOutAccuracy:
    rows, y = method.prepare(raw, domain), encode_as(labels, method.classes_)
    scored = np.flatnonzero(rows.readable & (y != NO_LABEL))
    if not len(scored):
        raise DaframeError(f"No held-out row of the {domain} has a label. Raise protocol.held_out.")
    return HeldOutAccuracy(rows[scored], y[scored], domain)


def _split_groups(groups: Array, share: float, rng: np.random.Generator) -> tuple[Array, Array]:
    """The kept and the held-out indices. Each group keeps a row at least."""
    held_out = np.zeros(len(groups), dtype=bool)
    for group in np.unique(groups):
        rows = rng.permutation(np.flatnonzero(groups == group))
        held_out[rows[: min(len(rows) - 1, round(share * len(rows)))]] = True
    return np.flatnonzero(~held_out), np.flatnonzero(held_out)
