"""`daframe assess REFERENCE NEW --label NAME --probability COLUMN`: any model, from its logged probabilities."""

import argparse
from pathlib import Path
from typing import Any

from daframe.cli.options import add_reading_options, with_options
from daframe.errors import DaframeError
from daframe.tracking import recorder

#: The keys of other commands that this one takes too, as KEY=VALUE, and the option that each stands for.
KEYS = {
    "name": "name",
    "output_dir": "output-dir",
    "seed": "seed",
    "decision.positive": "positive",
    "decision.threshold": "threshold",
}
READING = ("delimiter", "decimal", "date_format", "encoding", "sheet")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "daframe assess", description="Estimate how any model does on new rows, from files of its probabilities."
    )
    parser.add_argument("source", metavar="REFERENCE", help="labelled rows that the model was not trained on")
    parser.add_argument("target", metavar="NEW", help="the rows to judge it on; their labels, if any, only score")
    parser.add_argument("--label", metavar="NAME", required=True, help="the column that holds the true classes")
    parser.add_argument(
        "--probability",
        metavar="COLUMN",
        required=True,
        action="append",
        help="of two classes, the probability of one; or a column for each class, as a,b,c or 'probability_*'",
    )
    rule = parser.add_mutually_exclusive_group()
    rule.add_argument("--prediction", metavar="COLUMN", help="the logged classes (default: the most probable)")
    rule.add_argument("--threshold", type=float, help="the model predicts the positive class above this probability")
    parser.add_argument("--positive", metavar="CLASS", help="the class of precision, recall and F1")
    parser.add_argument("--drop", metavar="COLUMNS", action="append", help="columns that are no features of the model")
    parser.add_argument("--name", default="assess", help="the MLflow experiment (default: %(default)s)")
    parser.add_argument("--output-dir", default="outputs", help="where the runs are (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0, help="the source of all randomness (default: %(default)s)")
    add_reading_options(parser, READING)
    return parser


def main(argv: list[str]) -> int:
    """Assess, track the assessment as a run, and print its summary."""
    config = _config(_parser().parse_args([_as_option(word) for word in argv]))
    with recorder.started_ahead():
        return _assess(config)


def _assess(config: dict[str, Any]) -> int:
    from daframe.assessment import logged
    from daframe.config.plan import Job
    from daframe.experiment import assessed
    from daframe.files import shortest
    from daframe.reporting import summary
    from daframe.sweeps.jobs import record_alone

    config["method"] = {"name": assessed.METHOD}
    try:
        data, model = logged.load(config)
    except DaframeError as error:
        raise DaframeError(with_options(str(error), (*READING, "drop", "positive", "threshold"))) from error
    job = Job.of(config, ["method", "dataset.source", "dataset.target"])
    result = record_alone(job, lambda folder: assessed.run(config, data, model))
    print(summary(result).rstrip())
    print(f"\nRun     {result.run_id}")
    print(f"Report  {shortest(Path(str(result.folder))) / 'report.html'}")
    return 0


def _as_option(word: str) -> str:
    key, is_setting, value = word.partition("=")
    return f"--{KEYS[key]}={value}" if is_setting and key in KEYS else word


def _config(arguments: argparse.Namespace) -> dict[str, Any]:
    given = vars(arguments)
    dataset = ("source", "target", "label", "probability", "prediction", "drop", *READING)
    return {
        **{key: given[key] for key in ("seed", "name", "output_dir")},
        "dataset": {"name": "logged"} | {key: given[key] for key in dataset if given[key] is not None},
        "decision": {key: given[key] for key in ("positive", "threshold")},
    }
