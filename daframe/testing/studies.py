"""The contract test of studies."""

from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory

from daframe.experiment.result import Result
from daframe.testing.subject import Subject, require


def writes_from_results(subject: Subject) -> None:
    """Given only a few runs, it returns text and leaves their Results as they are."""
    config = {"dataset": {"name": "moons", "angle": 30.0}, "method": {"name": "source_only"}}
    results = [Result(config | {"seed": seed}, {"accuracy/target": 0.8, "accuracy/test": 0.7}) for seed in range(2)]
    before = deepcopy(results)
    with TemporaryDirectory() as folder:
        text = subject.build().write(results, Path(folder))
    require(isinstance(text, str), "`write` must return the text to print.")
    require(results == before, "`write` must not change the Results.")
