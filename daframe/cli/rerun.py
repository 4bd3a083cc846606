"""`daframe rerun RUN`: repeat a run from its record, and say what differs."""

import argparse
from pathlib import Path

from daframe.errors import DaframeError
from daframe.files import shortest
from daframe.tracking import recorder
from daframe.wording import printable

_INDENT = len("Versions  ")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "daframe rerun", description="Repeat a run, and say what differs in its code, versions, data and results."
    )
    parser.add_argument("run", metavar="RUN", help="a run id, a run folder or `latest`")
    parser.add_argument("--dry-run", action="store_true", help="only say what differs in code, versions and data")
    parser.add_argument("--name", help="the experiment of the new run (default: the run's, with -rerun added)")
    parser.add_argument("--output-dir", default="outputs", help="where the runs are (default: %(default)s)")
    return parser


def main(argv: list[str]) -> int:
    arguments = _parser().parse_args(argv)
    with recorder.started_ahead():
        return _repeat(arguments)


def _repeat(arguments: argparse.Namespace) -> int:
    from daframe.reporting.runs import origin
    from daframe.sweeps import rerun
    from daframe.tracking import changes, choose_run, read_result

    choice = choose_run(arguments.run, arguments.output_dir, oracles=True)
    folder, original = choice.folder, read_result(choice.folder)
    config = rerun.config_to_repeat(folder, arguments.output_dir, arguments.name)
    _show("Repeating", [origin(original), *choice.notes])
    _show("Code", changes.in_code(folder, config))
    _show("Versions", changes.in_versions(folder))
    try:
        repeat = rerun.prepare(config)
    except DaframeError as error:
        raise DaframeError(f"The run can't be repeated here. {error}{_advice(folder)}") from error
    _show("Data", changes.in_data(original, config, repeat.digests))
    if not arguments.dry_run:
        repeated = repeat.run(original)
        _show("Results", changes.in_results(original, repeated))
        print(f"\nRun       {repeated.run_id}")
        print(f"Report    {shortest(Path(str(repeated.folder))) / 'report.html'}")
    return 0


def _show(heading: str, lines: list[str]) -> None:

    text = f"\n{' ' * _INDENT}".join(printable(line.expandtabs()) for line in lines or ["the same"])
    print(f"{heading:<{_INDENT}}{text}", flush=True)


def _advice(folder: Path) -> str:
    from daframe.tracking import run_record

    advice = ""
    if started_in := run_record.read(folder).get("working_folder"):
        advice += f"\nIt was started in {printable(started_in)}."
    if any(not Path(name).exists() for name in run_record.recorded_sources(folder)):
        advice += (
            f"\nIts plugins' source is in {shortest(folder / run_record.SOURCE)}, and is never run from there. Read it "
            "and copy it to the working folder, or go to a folder that has those plugins."
        )
    return advice
