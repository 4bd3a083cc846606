"""Figures 1 and 2 of Dhouib and Redko, with the bounds, for each σ, γ and similarity of a sweep."""

import re
from collections.abc import Sequence
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from daframe.arrays import evenly_spaced
from daframe.experiment.result import Result
from daframe.registry import make, register
from daframe.reporting.figures import COLOURS, new_figure, plain, save_figure
from daframe.reporting.runs import label, settings_of
from daframe.reporting.studies.base import Study
from daframe.reporting.tables import save_table

METHODS = {"bilinear": "no adaptation", "bound_l1": "L1 form", "bound_chi2": "χ² form"}
STYLES = {
    name: {"color": colour, "marker": "o", "markersize": 3} for name, colour in zip(METHODS, COLOURS, strict=False)
}
FORMS = {"l1": "L1", "chi2": "χ²"}
METRICS = ["accuracy/test", "goodness/target_exact"] + [
    name.format(form) for form in FORMS for name in ("bound/{}", "divergence/{}", "divergence/{}_marginal")
]
#: Settings that every title gives, and those that vary within a figure.
NAMED = ("dataset.sigma", "method.margin", "similarity.name")
OWN = ("dataset.angle", "method.name")
#: Mean losses closer than this count as equal.
TIE = 1e-3


@register("study", "dhouib_figure2")
class DhouibFigure2(Study):
    """Figures 1 and 2 of Dhouib and Redko."""

    def write(self, results: Sequence[Result], folder: Path) -> str:
        """Write the figures and tables, and return the main ones as text."""
        results = [
            result
            for result in results
            if result.config["dataset"]["name"] == "gaussians"
            and result.config["method"]["name"] in METHODS
            and "goodness/test" in result.metrics
        ]
        if not results:
            return f"Figure 2 needs runs of method={','.join(METHODS)} on dataset=gaussians, with diagnostics."
        table = _summarise(results)
        settings = dict(list(table.groupby("setting", sort=False)))
        first = next(iter(settings))
        _samples(results[0], folder)
        for setting, rows in settings.items():
            name = "figure2" if setting == first else "figure2_" + re.sub(r"[^a-z0-9.]+", "_", _ascii(setting))
            _panels(setting, rows, folder, name)
        if len(settings) > 1:
            _overview(settings, folder)
        save_table(table, folder, "figure2_values")
        losses = settings[first].pivot(index="angle", columns="method", values="loss")
        losses = losses[[name for name in METHODS if name in losses]].rename(columns=METHODS).round(3).reset_index()
        return "\n".join(
            [
                f"Mean hinge loss on the target at {first}:",
                save_table(losses, folder, "figure2_losses"),
                "\nOf the angles other than 0°, at how many each of the paper's claims holds:",
                save_table(pd.DataFrame([_claims(*each) for each in settings.items()]), folder, "figure2_claims"),
            ]
        )


def _ascii(setting: str) -> str:
    return setting.replace("σ", "sigma").replace("γ", "gamma").lower()


def _summarise(results: list[Result]) -> pd.DataFrame:
    """One row a setting, method and angle, in the order of the sweep."""
    settings = [settings_of(result) for result in results]
    frame = pd.DataFrame(settings)
    varied = [key for key in frame if frame[key].nunique() > 1 and not key.startswith(NAMED + OWN)]
    groups: dict[tuple[str, str, float], list[Result]] = {}
    for result, own in zip(results, settings, strict=True):
        sigma, gamma, similarity = (own.get(key) for key in NAMED)
        other = {key: own[key] for key in varied if key in own}
        setting = f"σ = {sigma}, γ = {gamma or 'auto'}, {similarity or 'bilinear'} {label(other)}".strip()
        groups.setdefault((setting, own["method.name"], own["dataset.angle"]), []).append(result)
    rows = []
    for (setting, method, angle), runs in groups.items():
        # Draws of the target share one source, so with several seeds only the seeds are independent.
        losses = [run.metrics["goodness/test"] for run in runs]
        if len(runs) == 1 and "goodness_draws" in runs[0].tables:
            losses = runs[0].tables["goodness_draws"]["goodness"].tolist()
        half = stats.t.ppf(0.975, len(losses) - 1) * stats.sem(losses) if len(losses) > 1 else np.nan
        metrics = pd.DataFrame([run.metrics for run in runs]).reindex(columns=METRICS).mean(skipna=False)
        row = {"setting": setting, "method": method, "angle": angle, "seeds": len(runs), "loss": np.mean(losses)}
        rows.append(row | {"half_width": half} | metrics.to_dict())
    return pd.DataFrame(rows)


def _claims(setting: str, rows: pd.DataFrame) -> dict[str, str]:
    rows = rows[rows["angle"] != 0]
    losses = rows.pivot(index="angle", columns="method", values="loss").reindex(columns=list(METHODS))
    gains = {
        "L1 beats none": losses["bilinear"] - losses["bound_l1"] - TIE,
        "χ² beats none": losses["bilinear"] - losses["bound_chi2"] - TIE,
        "χ² beats L1": losses["bound_l1"] - losses["bound_chi2"] - TIE,
    }
    return {"setting": setting} | {name: f"{(gain > 0).sum()} of {gain.count()}" for name, gain in gains.items()}


def _of(rows: pd.DataFrame, method: str) -> pd.DataFrame:
    return rows[rows["method"] == method].sort_values("angle")


def _losses(axes: Any, rows: pd.DataFrame, methods: list[str]) -> None:
    for method in methods:
        if len(own := _of(rows, method)):
            axes.plot(own["angle"], own["loss"], label=METHODS[method], **STYLES[method])
            band = own["loss"] - own["half_width"], own["loss"] + own["half_width"]
            axes.fill_between(own["angle"], *band, color=STYLES[method]["color"], alpha=0.25, linewidth=0)
    axes.set(ylabel="target goodness ε", ylim=(0, None))


def _panels(setting: str, rows: pd.DataFrame, folder: Path, name: str) -> None:
    """The paper's three panels, and below them the bounds and the accuracy."""
    figure, (top, bottom) = new_figure(2, 3, (13, 7.2))
    for column, (form, title) in enumerate(FORMS.items()):
        methods = ["bilinear", f"bound_{form}"]
        _losses(top[column], rows, methods)
        top[column].set_title(f"Minimising the {title} bound")
        for method in methods:
            own, style = _of(rows, method), STYLES[method]
            bottom[column].plot(own["angle"], own[f"bound/{form}"], "--", label=f"bound, {METHODS[method]}", **style)
            bottom[column].plot(own["angle"], own["goodness/target_exact"], label="true loss", **style)
        bottom[column].axhline(1, color="grey", linewidth=0.8, linestyle=":", label="vacuous from here")
        bottom[column].set(title=f"Lemma 1, {title} form", ylabel="mean hinge loss", yscale="log")
    shifts = rows.groupby("angle")[METRICS].mean()
    shifts = shifts[shifts.index != 0]
    for form, title in FORMS.items():
        style = STYLES[f"bound_{form}"]
        top[2].plot(shifts[f"divergence/{form}"], label=f"{title}, of (x, y)", **style)
        top[2].plot(shifts[f"divergence/{form}_marginal"], "--", label=f"{title}, of x", **style)
    top[2].set(title="Divergences", yscale="log")
    # The three curves often coincide, so each is thinner than the one below it.
    for (method, title), width in zip(METHODS.items(), (6, 3.5, 1.2), strict=True):
        own = _of(rows, method)
        bottom[2].plot(own["angle"], 100 * own["accuracy/test"], label=title, linewidth=width, **STYLES[method])
    bottom[2].set(title="Target accuracy", ylabel="%")
    for axes in (*top, *bottom):
        _finish(axes, rows)
    over = "seeds" if rows["seeds"].max() > 1 else "target draws"
    figure.suptitle(f"{plain(setting, 120)}; bands are 95% intervals of the mean over {over}")
    save_figure(figure, folder, name, ("png", "pdf") if name == "figure2" else ("png",))


def _finish(axes: Any, rows: pd.DataFrame) -> None:
    axes.set(xlabel="rotation in degrees", xticks=evenly_spaced(np.unique(rows["angle"]), 12))
    if axes.get_legend_handles_labels()[0]:
        axes.legend(frameon=False, fontsize=8)


def _overview(settings: dict[str, pd.DataFrame], folder: Path) -> None:
    columns = min(4, len(settings))
    n_rows = ceil(len(settings) / columns)
    figure, grid = new_figure(n_rows, columns, (3.6 * columns, 3.1 * n_rows))
    for axes, (setting, rows) in zip(grid.flat, settings.items(), strict=False):
        _losses(axes, rows, list(METHODS))
        axes.set_title(plain(setting), fontsize=10)
        _finish(axes, rows)
    for axes in grid.flat[len(settings) :]:
        axes.set_visible(False)
    save_figure(figure, folder, "figure2_settings", ("png", "pdf"))


def _samples(result: Result, folder: Path) -> None:
    figure, (row,) = new_figure(1, 3, (12, 4.2))
    for axes, angle in zip(row, (30, 60, 90), strict=True):
        data = make("dataset", result.config["dataset"] | {"angle": angle}).load(result.config["seed"])
        for domain, X, y, marker in ("source", data.X, data.y, "."), ("target", data.X_target, data.y_target, "x"):
            for side, colour in zip((-1, 1), COLOURS, strict=False):
                style = {"marker": marker, "color": colour, "alpha": 0.3 if domain == "source" else 0.8}
                axes.scatter(*X[y == side].T, s=14, linewidths=0.7, label=f"{domain}, y = {side:+}", **style)
        limit = 1.1 * max(np.linalg.norm(X, axis=1).max() for X in (data.X, data.X_target))
        axes.set(title=f"{angle}°", aspect="equal", xlim=(-limit, limit), ylim=(-limit, limit))
    row[0].legend(frameon=False, fontsize=8)
    save_figure(figure, folder, "figure1", ("png", "pdf"))
