"""The tasks on which the estimate is measured, and the models that are fitted to each."""

import os
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from tables import tables
from tasks import tasks

from daframe import AdaptiveClassifier, registry
from daframe.diagnostics.accuracy import reference
from daframe.encoders import choose
from daframe.methods.adaptive.adaptation import Adaptation, adapt
from daframe.methods.adaptive.embedded_task import EmbeddedTask
from daframe.methods.adaptive.recipe import Recipe
from daframe.methods.baselines import SourceOnly
from daframe.methods.inputs import take_rows
from daframe.task import Task

#: The families of raw text and photos that are encoded here, and the kind of their one column.
ENCODED = {"reviews": "text", "pacs": "image", "office": "image"}
#: With changed shares, the target keeps between all and this part of each class's rows.
LEAST_KEPT = 0.25
HELD_OUT = 0.3
#: The default method once more, with this many of the target's rows labelled.
LABELS, LABELLED = 30, "with 30 labels"


class Case(NamedTuple):
    """`family` holds the tasks that share data, and is what is left out when constants are fitted."""

    group: str
    family: str
    name: str
    shift: str
    X: Any
    y: np.ndarray
    X_target: Any
    y_target: np.ndarray


class Fitted(NamedTuple):
    """A model's probabilities, with the classes in sorted order, and the adaptation that its estimate reads."""

    adaptation: Adaptation
    target: np.ndarray
    held_out: np.ndarray
    y_held_out: np.ndarray


def cases(encodings: Path, seed: int) -> Iterator[Case]:
    """Every natural task. Every third comes again with changed class shares, and every third without a shift."""
    rng = np.random.default_rng(seed)
    for index, case in enumerate(_natural(encodings, seed)):
        yield case
        if index % 3 == 0:
            classes, y = np.unique(case.y_target, return_inverse=True)
            kept = np.flatnonzero(rng.random(len(y)) < rng.permutation(np.geomspace(1, LEAST_KEPT, len(classes)))[y])
            yield case._replace(shift="shares", X_target=take_rows(case.X_target, kept), y_target=case.y_target[kept])
        if index % 3 == 1:
            own, other = np.array_split(rng.permutation(len(case.y)), 2)
            halves = take_rows(case.X, own), case.y[own], take_rows(case.X, other), case.y[other]
            yield Case(case.group, case.family, case.name, "none", *halves)


def _natural(encodings: Path, seed: int) -> Iterator[Case]:
    for task in tasks(seed):
        yield Case("features", task.family, task.name, "natural", task.X, task.y, task.X_target, task.y_target)
    for reverse in False, True:
        for task in tables(reverse=reverse):
            name = task.name + (" reversed" if reverse else "")
            yield Case("tables", task.name, name, "natural", task.X, task.y, task.X_target, task.y_target)
    _encode(encodings)
    for family in sorted({path.stem.split("_")[0] for path in encodings.glob("*.npz")}):
        domains = {path.stem.split("_", 1)[1]: np.load(path) for path in sorted(encodings.glob(f"{family}_*.npz"))}
        pairs = list(permutations(domains, 2))
        for a, b in pairs[:: len(pairs) // 12 or 1][:12]:
            rows = domains[a]["X"].astype(float), domains[a]["y"], domains[b]["X"].astype(float), domains[b]["y"]
            yield Case("photos" if ENCODED.get(family) == "image" else "text", family, f"{a}>{b}", "natural", *rows)


def _encode(folder: Path) -> None:
    """Write FAMILY_DOMAIN.npz with the default encoder's `X` and the labels `y`, for the families that have none."""
    folder.mkdir(parents=True, exist_ok=True)
    for family, kind in ENCODED.items():
        if not any(folder.glob(f"{family}_*.npz")):
            for domain, values, y in _raw_domains(family):
                X = choose("pretrained", kind).fit(values, kind).transform(values)
                np.savez(folder / f"{family}_{domain}.npz", X=X, y=np.asarray(y, str))


def _raw_domains(family: str) -> Iterator[tuple[str, list[str], Any]]:
    """Each domain's name, its texts or its images' paths, and its labels."""
    if family == "office":
        for domain in Path(os.environ["DAFRAME_DATA"], "office_caltech_images").iterdir():
            paths = sorted(domain.glob("*/*"))
            yield domain.name.lower(), list(map(str, paths)), [path.parent.name for path in paths]
        return
    dataset = registry.make("dataset", {"reviews": "amazon_reviews_text", "pacs": "pacs"}[family])
    for domain in dataset.domains:
        X, y = dataset.read(domain)
        yield domain, X.iloc[:, 0].tolist(), y


def _adaptive(task: Task) -> Fitted:
    adaptation = adapt(EmbeddedTask.of(task, None, task.X_target.shape[0]), Recipe.of(AdaptiveClassifier()))
    in_order, held_out = np.argsort(adaptation.task.class_order), adaptation.held_out
    y_held_out = adaptation.task.class_order[held_out.y]
    return Fitted(adaptation, adaptation.refined[:, in_order], held_out.X[:, in_order], y_held_out)


def fit_models(case: Case) -> dict[str, Fitted]:
    task = AdaptiveClassifier().make_task(case.X, case.y, None, case.X_target, None, None, None)
    models = {"adaptive": _adaptive(task)}
    adaptation = models["adaptive"].adaptation
    if case.shift == "natural":
        rows = np.random.default_rng(0).permutation(np.flatnonzero(np.isin(case.y_target, case.y)))[:LABELS]
        given = case.X_target, take_rows(case.X_target, rows), case.y_target[rows]
        models[LABELLED] = _adaptive(AdaptiveClassifier().make_task(case.X, case.y, None, *given, None))

    own, other = _split(task.y)
    held_out = SourceOnly().fit(task.X[own], task.y[own]).predict_proba(task.X[other])
    target = SourceOnly().fit(task.X, task.y).predict_proba(task.X_target)
    models["source_only"] = Fitted(adaptation, target, held_out, task.y[other])
    if case.group == "tables":
        models["boosting"] = _boosting(case, task.y)
    return models


def _boosting(case: Case, y: np.ndarray) -> Fitted:
    """A model that daframe didn't train: all that is known of the source is its held-out rows."""
    both = pd.get_dummies(pd.concat([case.X, case.X_target]), dtype=float).to_numpy(float)
    own, held_out = _split(y)
    varying = np.nanstd(both[own], axis=0) > 0
    X, X_target = np.split(both[:, varying], [len(y)])
    model = HistGradientBoostingClassifier(random_state=0).fit(X[own], y[own])
    task = AdaptiveClassifier().make_task(
        take_rows(case.X, held_out), case.y[held_out], None, case.X_target, None, None, None
    )
    return Fitted(reference(task), model.predict_proba(X_target), model.predict_proba(X[held_out]), y[held_out])


def _split(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows to train on and rows to hold out. Both have every class, so a class's only row is in both."""
    shuffled = np.random.default_rng(0).permutation(len(y))
    members = [shuffled[y[shuffled] == k] for k in np.unique(y)]
    cuts = [max(1, round(HELD_OUT * len(rows))) for rows in members]
    own = [rows[min(cut, len(rows) - 1) :] for rows, cut in zip(members, cuts, strict=True)]
    return np.concatenate(own), np.concatenate([rows[:cut] for rows, cut in zip(members, cuts, strict=True)])
