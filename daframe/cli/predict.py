"""`daframe predict RUN FILE --out FILE`: a run's model on new rows."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NamedTuple

from daframe.cli.options import add_reading_options, with_options
from daframe.errors import DaframeError
from daframe.wording import printable

if TYPE_CHECKING:
    from daframe.experiment.predictor import Predictor

#: The keys of `dataset=files` that a new file may need to differ in.
READING = ("delimiter", "decimal", "date_format", "encoding", "sheet", "features", "samples")
PERIODS = ("day", "week", "month", "quarter", "year")


class _Model(NamedTuple):
    """`name` is for messages, `config` has the `decision`, and `averaging` says whose F1 is meant."""

    predictor: "Predictor"
    name: str
    config: dict[str, Any]
    averaging: str


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("daframe predict", description="Predict the rows of a file with a run's model.")
    parser.add_argument("run", metavar="RUN", help="a run id, a run folder, `latest` or models:/NAME/VERSION")
    parser.add_argument("file", metavar="FILE", help="raw rows in any format that `daframe adapt` reads")
    parser.add_argument("--out", default="predictions.csv", help="the CSV file to write (default: %(default)s)")
    parser.add_argument("--force", action="store_true", help="replace --out even if it holds more than predictions")
    parser.add_argument("--output-dir", default="outputs", help="where the runs are (default: %(default)s)")
    parser.add_argument("--by", metavar="COLUMN", help="a column of dates: estimate each period too, with a plot")
    parser.add_argument("--period", choices=PERIODS, help="with --by (default: the shortest that has enough rows)")
    add_reading_options(parser, READING)
    return parser


def main(argv: list[str]) -> int:
    """Write one prediction a row. Say which model made them, how good they should be, and whether the rows drifted."""
    parser = _parser()
    arguments = parser.parse_args(argv)
    if arguments.period and not arguments.by:
        parser.error("--period needs --by, the column of dates")
    from daframe.datasets.readers import local_path
    from daframe.experiment.periods import by_period
    from daframe.experiment.positive import positive_index
    from daframe.experiment.prediction_files import predict_file, read_dates, write_predictions
    from daframe.reporting.periods import estimates_text, periods_text, write_periods

    out, file = local_path(arguments.out), local_path(arguments.file)
    _check_out(out, file, arguments.force)
    choose = _registered_model if arguments.run.startswith("models:/") else _model_of_run
    model = choose(arguments.run, arguments.output_dir)
    predictor = model.predictor
    positive = positive_index(model.config, predictor.classes_)
    settings = {key: value for key in READING if (value := getattr(arguments, key)) is not None}
    periods = None
    try:
        new, estimate, notes = predict_file(predictor, file, settings)
        if arguments.by and estimate is None:
            notes.append("There are no estimates by period, as this model was saved without what they need.")
        elif arguments.by:
            dates = read_dates(predictor, file, settings, arguments.by)
            periods = by_period(predictor, new, dates, arguments.period, positive)
            if undated := dates.isna().sum():
                notes.append(f"{undated:,} rows have no date, and are in no period.")
    except DaframeError as error:
        message = with_options(str(error), READING)
        raise DaframeError(f"{message} The model is {model.name}.") from error

    written = []
    if periods is not None:
        assert predictor.estimate is not None
        written = write_periods(periods, predictor.estimate.metrics(positive), out, arguments.force)
    write_predictions(new.predictions, out)
    _say(*notes)
    if estimate is not None:
        print(f"\nFor these rows, without their labels:\n{estimates_text(estimate.metrics(positive))}")
        _say(model.averaging, "")
    if periods is not None:
        print(periods_text(periods), end="\n\n")
        _say(f"Wrote the estimates by period to {' and '.join(map(str, written))}")
    _say(f"Wrote {len(new.predictions):,} predictions to {out}")
    return 0


def _model_of_run(run: str, output_dir: str) -> _Model:
    from daframe import tracking
    from daframe.experiment.model_file import load_model
    from daframe.reporting.runs import origin

    choice = tracking.choose_run(run, output_dir)
    folder, result = choice.folder, tracking.read_result(choice.folder)
    _say(f"Using {origin(result)}.", *choice.notes)
    name = f"that of the run {folder.parent.name}/{folder.name}"
    return _Model(load_model(tracking.folders.model_of(folder)), name, result.config, result.texts.get("averaging", ""))


def _registered_model(address: str, output_dir: str) -> _Model:
    from daframe import tracking
    from daframe.experiment.model_file import load_model
    from daframe.reporting.runs import ORACLE_MARK

    with TemporaryDirectory() as download:
        folder = tracking.fetch_model(address, output_dir, Path(download))
        described = tracking.folders.mlmodel(folder)
        if not (facts := (described.get("metadata") or {}).get("daframe")):  # An earlier daframe left them to the run.
            return _model_of_run(described["run_id"], output_dir)
        _say(f"Using {address}, the model of run {described['run_id']}{ORACLE_MARK if facts['oracle'] else ''}.")
        return _Model(load_model(folder), address, facts, facts["averaging"])


def _say(*lines: str) -> None:

    for line in lines:
        print(printable(line), flush=True)


def _check_out(out: Path, file: Path, force: bool) -> None:
    from daframe.experiment.prediction_files import holds_only_predictions
    from daframe.tracking.folders import is_sealed

    if not out.is_file():
        return
    if file.exists() and out.samefile(file):
        raise DaframeError(f"--out is the input file, {file.name}. Choose another name.")
    if force:
        return
    if not holds_only_predictions(out):
        raise DaframeError(
            f"{out} exists, and is no earlier file of predictions. Choose another --out, or add --force."
        )
    if out.name == "predictions.csv" and is_sealed(out.resolve().parent):
        raise DaframeError(f"{out} is a run's own record. Choose another --out, or add --force.")
