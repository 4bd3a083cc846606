"""`daframe predict RUN FILE --out FILE`: a run's model on new rows."""

import argparse

from daframe.errors import DaframeError

#: The keys of `dataset=files` that a new file may need to differ in.
READING = ("delimiter", "decimal", "date_format", "encoding", "sheet", "features", "samples")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("daframe predict", description="Predict the rows of a file with a run's model.")
    parser.add_argument("run", metavar="RUN", help="a run id, a run folder or `latest`")
    parser.add_argument("file", metavar="FILE", help="raw rows in any format that `daframe adapt` reads")
    parser.add_argument("--out", default="predictions.csv", help="the CSV file to write (default: %(default)s)")
    parser.add_argument("--output-dir", default="outputs", help="where the runs are (default: %(default)s)")
    for key in READING:
        parser.add_argument(f"--{key.replace('_', '-')}", help=f"as dataset.{key}, for this file")
    return parser


def main(argv: list[str]) -> int:
    """Write one prediction a row, and say so if the rows have drifted from the run's target."""
    arguments = _parser().parse_args(argv)
    from daframe.datasets.new_rows import read_new_rows
    from daframe.datasets.readers import local_path
    from daframe.datasets.writing import write_csv
    from daframe.experiment.model_file import load_model
    from daframe.reporting.tables import printable
    from daframe.tracking import find_run

    out, file = local_path(arguments.out), local_path(arguments.file)
    if out.exists() and file.exists() and out.samefile(file):
        raise DaframeError(f"--out is the input file, {file.name}. Choose another name.")
    folder = find_run(arguments.run, arguments.output_dir)
    predictor = load_model(folder / "model")
    settings = {key: value for key in READING if (value := getattr(arguments, key)) is not None}
    try:
        rows, notes = read_new_rows(arguments.file, predictor.preprocessor, settings)
        prepared = predictor.prepare(rows)
    except DaframeError as error:
        message = str(error)
        for key in READING:
            message = message.replace(f"dataset.{key}", f"--{key.replace('_', '-')}")
        raise DaframeError(f"{message} The model is that of the run {folder.parent.name}/{folder.name}.") from error
    predictions = predictor.predict(rows, prepared)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        write_csv(predictions, out)
    except OSError as error:
        raise DaframeError(f"{out} can't be written: {error.strerror}.") from error
    if predictor.drift is not None:
        notes += predictor.drift.check(predictor.conform(rows), prepared)
    for line in (*notes, f"Wrote {len(predictions):,} predictions to {out}"):
        print(printable(line))
    return 0
