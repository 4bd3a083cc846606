"""The few figures that open the terminal summary and the report."""

import textwrap
from pathlib import PurePath
from typing import NamedTuple

import pandas as pd

from daframe.experiment.result import Result
from daframe.reporting import score_tables
from daframe.reporting.numbering import with_places
from daframe.reporting.tables import render
from daframe.wording import printable

WIDTH = 100
MAX_FINDINGS = 8
#: Metric, its name for a reader, and where it comes from. `{interval}` is filled from the metric's _low and _high.
_FIGURES = (
    ("accuracy/audit", "Audited target accuracy", "exact 95% interval {interval}"),
    ("accuracy/target_estimate", "Estimated target accuracy", "90% interval {interval}, without target labels"),
    ("accuracy/constant_estimate", "Constant guess", "estimated: always answering the commonest class"),
    ("agreement/no_adaptation", "Agreement with no adaptation", "target rows that get the same class"),
    ("unsure/share", "Flagged unsure", "of the target rows"),
    ("accuracy/target", "Measured target accuracy", "from the target's labels{constant}"),
    ("accuracy/test", "Measured test accuracy", "on target rows that no fit saw"),
    ("accuracy/reference", "Accuracy on the labelled rows", "measured; what to expect without a shift"),
    ("accuracy/source_cv", "Source accuracy", "cross-validated, of reference classifiers"),
)


class KeyFigure(NamedTuple):
    name: str
    value: str
    remark: str


def key_figures(result: Result) -> list[KeyFigure]:
    metrics, figures = result.metrics, []
    constant = f"; a constant guess has {metrics['accuracy/constant']:.1%}" if "accuracy/constant" in metrics else ""
    source = [] if "accuracy/source_cv" in metrics else [("accuracy/source", "Source accuracy", "on the training rows")]
    # An assessed model has the labelled rows' own accuracy, and wasn't adapted.
    hidden = ("accuracy/source_cv", "agreement/no_adaptation") if "assessed" in result.texts else ()
    for metric, name, remark in (*_FIGURES, *source):
        if metric in metrics and metric not in hidden:
            interval = f"{metrics.get(metric + '_low', 0):.0%} to {metrics.get(metric + '_high', 1):.0%}"
            figures.append(
                KeyFigure(name, f"{metrics[metric]:.1%}", remark.format(interval=interval, constant=constant))
            )
    return figures


def title(result: Result) -> str:
    dataset, method = (result.config.get(kind) or {} for kind in ("dataset", "method"))
    source, target = (_file_names(dataset.get(domain)) for domain in ("source", "target"))
    name, domains = dataset.get("name", "a dataset"), " → ".join(filter(None, [source, target]))
    if "assessed" in result.texts:
        return " on ".join(filter(None, [f"Assessment of {result.texts['assessed']}", domains]))
    if not dataset:
        return f"{method.get('name', 'A method')} on the given rows"
    data = domains if name == "files" else f"{name} {domains}".strip()
    return f"{method.get('name', 'A method')} on {data}"


def _file_names(paths: object) -> str:
    if paths is None:
        return ""
    listed = paths if isinstance(paths, list) else [paths]
    return " + ".join(PurePath(str(path)).name for path in listed)


def sentences(result: Result, table: str) -> list[str]:
    return [with_places(result, text) for text in result.tables[table]["text"]] if table in result.tables else []


def score_remarks(result: Result) -> list[str]:
    """Whose precision, recall and F1 are given, how the rarest class fares, and what tuning chose."""
    remarks = [result.texts.get("averaging"), *score_tables.rarest_class(result), result.texts.get("validation")]
    return list(filter(None, remarks))


def handled_heading(result: Result) -> str:
    if "assessed" in result.texts:
        return "Flaws in the columns (treated only for this assessment: the model took the rows as they are)"
    return "What was done"


def summary(result: Result) -> str:
    """Summarise a run for the terminal.

    Parameters
    ----------
    result : Result

    Returns
    -------
    str
        A short table of its scores, what shifted, and the verdict.
    """
    figures = pd.DataFrame(key_figures(result), columns=["", "", ""])
    blocks = [printable(title(result)) + "\n" + textwrap.indent(render(figures).lstrip("\n"), "  ")]
    if len(scores := score_tables.scores(result)) > 1:
        blocks.append(textwrap.indent(render(scores), "  "))
    if remarks := score_remarks(result):
        blocks.append("\n".join(_wrapped(remark, "  ") for remark in remarks))
    if result.oracle:
        blocks.append("Oracle run: it used knowledge of the target that a real run doesn't have.")
    findings = sentences(result, "findings")
    if len(findings) > MAX_FINDINGS:
        findings[MAX_FINDINGS - 1 :] = [f"{len(findings) - MAX_FINDINGS + 1} more findings are in the report."]
    if "words" in result.texts:
        findings.append(result.texts["words"])
    if len(result.tables.get("reliance", ())) > 1:
        findings.append(with_places(result, result.texts["reliance"]))
    sections = {
        "Notes on the data": result.notes,
        handled_heading(result): [*filter(None, [result.texts.get("encoder")]), *sentences(result, "handled")],
        "What shifted": findings,
    }
    for heading, lines in sections.items():
        if lines:
            blocks.append("\n".join([heading, *(_wrapped(line, "  - ") for line in lines)]))
    if "verdict" in result.texts:
        verdict = with_places(result, result.texts["verdict"])
        blocks.append(_wrapped(f"Verdict: {verdict} {result.texts.get('verdict/advice', '')}", ""))
    if "commands" in result.tables:
        # Never wrapped, so that they can be copied.
        blocks += [f"{printable(why)}:\n  {printable(line)}" for why, line in result.tables["commands"].to_numpy()]
    if "encoder/advice" in result.texts:
        # The command that ends it gets a line of its own, so that it can be copied.
        advice, _, command = result.texts["encoder/advice"].rpartition(": ")
        blocks.append(f"{_wrapped(advice, '')}:\n  {printable(command)}")
    return "\n\n".join(blocks)


def _wrapped(text: str, bullet: str) -> str:
    indent = " " * len(bullet)
    return textwrap.fill(
        printable(text), WIDTH, initial_indent=bullet, subsequent_indent=indent, break_on_hyphens=False
    )
