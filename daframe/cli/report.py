"""`daframe report`: compare an experiment's runs, or draw one run's report."""

import argparse
import re
from pathlib import Path

from daframe.errors import DaframeError
from daframe.wording import printable

_OF_COMPARISON = ("metric", "baseline", "unit", "only", "exclude", "rename", "study")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "daframe report", description="Compare an experiment's finished runs or, with --run, draw one run's report."
    )
    parser.add_argument("name", nargs="?", help="the experiment, as set by name= (default: that of the latest run)")
    parser.add_argument("--run", help="a run id, a run folder or `latest`")
    parser.add_argument("--metric", help="default: accuracy/target or, without target labels, its estimate")
    parser.add_argument("--baseline", help="the setting to test the others against (default: source_only)")
    parser.add_argument(
        "--unit", choices=("task", "dataset", "seed"), help="one observation in means, ranks and tests (default: task)"
    )
    for option, verb in ("--only", "keep"), ("--exclude", "drop"):
        text = f"{verb} the runs with these values, as in method=sf,adaptive"
        parser.add_argument(option, action="append", type=_filter, metavar="KEY=VALUES", help=text)
    parser.add_argument(
        "--rename", action="append", nargs=2, metavar=("OLD", "NEW"), help="show a setting, task or dataset as NEW"
    )
    parser.add_argument(
        "--format", default="text", choices=("text", "md", "csv", "tex", "html"), help="what to print; all are saved"
    )
    parser.add_argument("--out", help="the folder to write (default: the run's, or OUTPUT_DIR/NAME/report)")
    parser.add_argument("--force", action="store_true", help="replace files in --out that no report wrote")
    parser.add_argument("--study", help="draw this study on all runs (default: the ones that the runs name)")
    parser.add_argument("--output-dir", default="outputs", help="where the runs are (default: %(default)s)")
    return parser


def _filter(text: str) -> tuple[str, list[str]]:
    key, is_setting, values = text.partition("=")
    if not is_setting:
        raise argparse.ArgumentTypeError(f"{text!r} needs a key and its values, as in method=sf,adaptive")
    return key, re.split(r",(?![^\[]*\])", values)  # A comma in brackets belongs to a list.


def _merged(filters: list[tuple[str, list[str]]] | None) -> dict[str, list[str]]:
    """A key that is given twice has the values of both."""
    merged: dict[str, list[str]] = {}
    for key, values in filters or ():
        merged.setdefault(key, []).extend(values)
    return merged


def main(argv: list[str]) -> int:
    parser = _parser()
    arguments = parser.parse_args(argv)
    if arguments.run and (
        arguments.name or arguments.format != "text" or any(map(vars(arguments).get, _OF_COMPARISON))
    ):
        parser.error(f"--run draws one run, so it takes no experiment, --{', --'.join(_OF_COMPARISON)} or --format")
    out = Path(arguments.out).expanduser() if arguments.out else None
    print(_one_run(arguments, out) if arguments.run else _experiment(arguments, out))
    return 0


def _one_run(arguments: argparse.Namespace, out: Path | None) -> str:
    from daframe.reporting import summary, write_report
    from daframe.reporting.destination import drafting
    from daframe.reporting.runs import origin
    from daframe.sweeps.jobs import add_report
    from daframe.tracking import choose_run, read_result

    choice = choose_run(arguments.run, arguments.output_dir, oracles=True)
    result, folder = read_result(choice.folder), out or choice.folder
    with drafting(folder, force=arguments.force or out is None) as draft:
        page = folder / write_report(result, draft, ("pdf", "svg")).name
    notes = add_report(result, arguments.output_dir) if out is None else []
    heading = "\n".join(map(printable, [f"Showing {origin(result)}.", *choice.notes, *notes]))
    return f"{heading}\n\n{summary(result)}\n\nReport  {page}"


def _experiment(arguments: argparse.Namespace, out: Path | None) -> str:
    from daframe.reporting.comparison import compare
    from daframe.reporting.comparison_files import DIAGRAM, as_text, write_comparison
    from daframe.reporting.destination import drafting
    from daframe.reporting.run_table import select
    from daframe.reporting.sweep import write_studies
    from daframe.tracking import load_results
    from daframe.tracking.folders import slug

    results = load_results(arguments.name, arguments.output_dir)
    if not results:
        raise DaframeError(f"The experiment {arguments.name!r} has no finished runs.")
    name = results[-1].config["name"]
    folder = out or Path(arguments.output_dir).expanduser() / slug(name) / "report"
    results = select(results, _merged(arguments.only), _merged(arguments.exclude))
    unit, names = arguments.unit or "task", dict(arguments.rename or ())
    comparison = compare(results, arguments.metric, arguments.baseline, unit=unit, names=names)
    with drafting(folder, force=arguments.force or out is None, optional=DIAGRAM) as draft:
        page = folder / write_comparison(comparison, draft, name).name
        studies = write_studies(results, draft, arguments.study)
    printed = as_text(comparison, arguments.format, name)
    # The other formats print nothing else, so that they can be redirected to a file.
    return "\n\n".join([printed, *studies, f"Report  {page}"]) if arguments.format == "text" else printed.rstrip()
