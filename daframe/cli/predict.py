"""`daframe predict RUN FILE --out FILE`: a run's model on new rows."""

import argparse
from pathlib import Path

from daframe.errors import DaframeError

#: The keys of `dataset=files` that a new file may need to differ in.
READING = ("delimiter", "decimal", "date_format", "encoding", "sheet", "features", "samples")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("daframe predict", description="Predict the rows of a file with a run's model.")
    parser.add_argument("run", metavar="RUN", help="a run id, a run folder or `latest`")
    parser.add_argument("file", metavar="FILE", help="raw rows in any format that `daframe adapt` reads")
    parser.add_argument("--out", default="predictions.csv", help="the CSV file to write (default: %(default)s)")
    parser.add_argument("--force", action="store_true", help="replace --out even if it holds more than predictions")
    parser.add_argument("--output-dir", default="outputs", help="where the runs are (default: %(default)s)")
    for key in READING:
        parser.add_argument(_option(key), help=f"as dataset.{key}, for this file")
    return parser


def main(argv: list[str]) -> int:
    """Write one prediction a row. Say which model made them, and whether the rows have drifted from its target."""
    arguments = _parser().parse_args(argv)
    from daframe import tracking
    from daframe.datasets.readers import local_path
    from daframe.experiment.model_file import load_model
    from daframe.experiment.prediction_files import predict_file, write_predictions
    from daframe.reporting.runs import origin
    from daframe.reporting.tables import printable

    out, file = local_path(arguments.out), local_path(arguments.file)
    _check_out(out, file, arguments.force)
    choice = tracking.choose_run(arguments.run, arguments.output_dir)
    folder = choice.folder
    for line in (f"Using {origin(tracking.read_result(folder))}.", *choice.notes):
        print(printable(line), flush=True)
    predictor = load_model(tracking.folders.model_of(folder))
    settings = {key: value for key in READING if (value := getattr(arguments, key)) is not None}
    try:
        predictions, notes = predict_file(predictor, file, settings)
    except DaframeError as error:
        message = str(error)
        for key in READING:
            message = message.replace(f"dataset.{key}", _option(key))
        raise DaframeError(f"{message} The model is that of the run {folder.parent.name}/{folder.name}.") from error
    write_predictions(predictions, out)
    for line in (*notes, f"Wrote {len(predictions):,} predictions to {out}"):
        print(printable(line))
    return 0


def _option(key: str) -> str:
    return f"--{key.replace('_', '-')}"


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
