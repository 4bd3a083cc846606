"""What MLflow's interface says at the top of a run's page."""

import csv
import shlex
from pathlib import Path

from daframe.diagnostics.verdict import CAREFUL, SOUND, UNRELIABLE
from daframe.experiment.result import Result
from daframe.tracking import markdown
from daframe.tracking.folders import ID_LENGTH
from daframe.tracking.markdown import escape
from daframe.tracking.tags import DESCRIPTION, VERDICT

VERDICTS = {UNRELIABLE: "unreliable", CAREFUL: "use with care", SOUND: "sound"}
NO_DIAGNOSTICS = "**No verdict.** With diagnostics=false, a run has no accuracy estimate, divergences or bounds."
ORACLE = "**Oracle run:** it used knowledge of the target that a real run doesn't have."
#: Of a sweep's table and of its failures.
MAX_ROWS, MAX_FAILURES = 60, 10


def of_run(result: Result, run_id: str, has_report: bool) -> dict[str, str]:
    """The tags of a finished job: its verdict, and a description with its figures and why any metric is absent."""
    from daframe.reporting.headline import key_figures

    figures = (f"- {figure.name}: **{figure.value}** ({escape(figure.remark)})" for figure in key_figures(result))
    description = markdown.description(
        ORACLE if result.oracle else "",
        _verdict(result),
        "" if has_report else _report_command(result, run_id),
        "\n".join(figures),
        _absent(result),
    )
    level = result.metrics.get("verdict/level")
    return {DESCRIPTION: description} | ({} if level is None else {VERDICT: VERDICTS[int(level)]})


def of_sweep(folder: Path, failures: str) -> str:
    """The description of a sweep's parent, from the table in its folder."""
    heading, *failed = failures.splitlines() or [""]
    blocks = [f"**{escape(heading)}**", "\n".join(f"- {escape(line)}" for line in failed[:MAX_FAILURES])]
    blocks = blocks if failures else []
    if (folder / "sweep.csv").is_file():
        with (folder / "sweep.csv").open(encoding="utf-8-sig", newline="") as file:
            headings, *rows = csv.reader(file)
        blocks += ["Mean ± deviation over seeds; accuracies in percent.", markdown.table(headings, rows[:MAX_ROWS])]
        if len(rows) > MAX_ROWS:
            blocks.append(f"All {len(rows)} rows are in sweep.csv, under Artifacts.")
    return markdown.description(*blocks)


def _verdict(result: Result) -> str:
    from daframe.reporting.numbering import with_places

    if "verdict" not in result.texts:
        return NO_DIAGNOSTICS
    headline = result.texts.get("verdict/headline", "")
    reasons = with_places(result, result.texts["verdict"].removeprefix(headline))
    return f"**{escape(headline or 'Verdict:')}** {escape(reasons)} {escape(result.texts.get('verdict/advice', ''))}"


def _report_command(result: Result, run_id: str) -> str:
    words = ["daframe", "report", "--run", run_id[:ID_LENGTH]]
    if (output_dir := result.config["output_dir"]) != "outputs":
        words.append(f"--output-dir={output_dir}")
    return f"This run's figures and report were left for later. To draw them:\n\n{markdown.code(shlex.join(words))}"


def _absent(result: Result) -> str:
    by_reason: dict[str, list[str]] = {}
    for name, reason in result.absent.items():
        by_reason.setdefault(reason, []).append(name)
    rows = [(", ".join(names), reason) for reason, names in by_reason.items()]
    return markdown.table(["Absent metrics", "Why"], rows) if rows else ""
