"""`daframe report`: compare an experiment's runs, or draw one run's report."""

import argparse
from pathlib import Path

from daframe.errors import DaframeError


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "daframe report", description="Compare an experiment's finished runs or, with --run, draw one run's report."
    )
    parser.add_argument("name", nargs="?", help="the experiment, as set by name= (default: that of the latest run)")
    parser.add_argument("--run", help="a run id, a run folder or `latest`")
    parser.add_argument("--metric", help="default: accuracy/target or, without target labels, its estimate")
    parser.add_argument("--baseline", help="the setting to test the others against (default: source_only)")
    parser.add_argument(
        "--format", default="text", choices=("text", "md", "csv", "tex", "html"), help="what to print; all are saved"
    )
    parser.add_argument("--out", help="the folder to write (default: the run's, or OUTPUT_DIR/NAME/report)")
    parser.add_argument("--force", action="store_true", help="replace files in --out that no report wrote")
    parser.add_argument("--study", help="draw this study on all runs (default: the ones that the runs name)")
    parser.add_argument("--output-dir", default="outputs", help="where the runs are (default: %(default)s)")
    return parser


def main(argv: list[str]) -> int:
    parser = _parser()
    arguments = parser.parse_args(argv)
    of_comparison = arguments.name, arguments.metric, arguments.baseline, arguments.study, arguments.format != "text"
    if arguments.run and any(of_comparison):
        parser.error("--run draws one run, so it takes no experiment, --metric, --baseline, --study or --format")
    out = Path(arguments.out).expanduser() if arguments.out else None
    print(_one_run(arguments, out) if arguments.run else _experiment(arguments, out))
    return 0


def _one_run(arguments: argparse.Namespace, out: Path | None) -> str:
    from daframe.reporting import summary, write_report
    from daframe.reporting.destination import drafting
    from daframe.reporting.runs import origin
    from daframe.reporting.tables import printable
    from daframe.tracking import choose_run, read_result

    choice = choose_run(arguments.run, arguments.output_dir, oracles=True)
    result, folder = read_result(choice.folder), out or choice.folder
    with drafting(folder, force=arguments.force or out is None) as draft:
        page = folder / write_report(result, draft, ("pdf", "svg")).name
    heading = "\n".join(map(printable, [f"Showing {origin(result)}.", *choice.notes]))
    return f"{heading}\n\n{summary(result)}\n\nReport  {page}"


def _experiment(arguments: argparse.Namespace, out: Path | None) -> str:
    from daframe.reporting.comparison import compare
    from daframe.reporting.comparison_files import as_text, write_comparison
    from daframe.reporting.destination import drafting
    from daframe.reporting.sweep import write_studies
    from daframe.tracking import load_results
    from daframe.tracking.folders import slug

    results = load_results(arguments.name, arguments.output_dir)
    if not results:
        raise DaframeError(f"The experiment {arguments.name!r} has no finished runs.")
    name = results[-1].config["name"]
    folder = out or Path(arguments.output_dir).expanduser() / slug(name) / "report"
    comparison = compare(results, arguments.metric, arguments.baseline)
    with drafting(folder, force=arguments.force or out is None) as draft:
        page = folder / write_comparison(comparison, draft, name).name
        studies = write_studies(results, draft, arguments.study)
    printed = as_text(comparison, arguments.format, name)
    # The other formats print nothing else, so that they can be redirected to a file.
    return "\n\n".join([printed, *studies, f"Report  {page}"]) if arguments.format == "text" else printed.rstrip()
