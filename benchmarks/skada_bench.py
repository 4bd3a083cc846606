"""The preset `skada_bench` on a smaller scale, on one thread. The real datasets are read from DAFRAME_DATA.

python benchmarks/skada_bench.py compare FOLDER [--pairs 2] [--rows 400] [--limit 45] [KEY=VALUE ...]
python benchmarks/skada_bench.py cost

`compare` keeps each job's outcome in the folder, so it goes on where it was stopped.
"""

import argparse
import json
import signal
import time
from collections import Counter
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from daframe.config.composer import hydra_session
from daframe.config.plan import make_plan, settings_of
from daframe.config.request import Request
from daframe.experiment import runner
from daframe.experiment.result import Result
from daframe.files import write_text
from daframe.reporting.studies.protocol import Protocol

FIVE = "source_cv,skada_importance_weighted,skada_entropy,skada_neighbourhood_density,skada_mixval"
COSTED = (
    "method=source_only method.C=[1,0.1,10,100]",
    "method=sklearn method.params.C=[1,0.1,10,100]",
    "method=skada method.adapter=CORAL",
    "method=sf method.max_landmarks=200",
)


class TimeUp(BaseException):
    """No Exception, so that no library takes it for a candidate's failure."""


def jobs_of(*overrides):
    with hydra_session(None) as composer:
        settings, hydra = settings_of(Request(overrides))
        return make_plan(composer, settings, composer.with_hydra(hydra)).jobs


def outcome_of(config, limit):
    def stop(*_):
        raise TimeUp

    signal.signal(signal.SIGPROF, stop)
    began = time.process_time()
    try:
        data = runner.load(config)
        signal.setitimer(signal.ITIMER_PROF, limit)
        outcome = {"result": runner.run(config, data).to_json()}
    except TimeUp:
        outcome = {"failure": f"stopped after {limit:g} s"}
    except Exception as error:  # As in a sweep, one job's failure doesn't end the others.
        outcome = {"failure": f"{type(error).__name__}: {error}"}
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return outcome | {"seconds": time.process_time() - began}


def some_pairs(jobs, count):
    """The jobs of `count` pairs of each dataset, evenly spread over its list."""
    pairs = {}
    for job in jobs:
        pairs.setdefault(job.config["dataset"]["name"], {})[str(job.config["dataset"])] = None
    kept = {str(pair) for own in pairs.values() for pair in np.take(list(own), np.arange(count) * len(own) // count)}
    return [job for job in jobs if str(job.config["dataset"]) in kept]


def compare(folder, pairs, rows, limit, overrides):
    folder.mkdir(parents=True, exist_ok=True)
    results, failures, seconds = [], Counter(), Counter()
    # More is held out than the preset's fifth, which of so few rows would be mostly noise.
    smaller = "seed=0", f"dataset.max_rows={rows}", "protocol.held_out=0.4"
    for job in some_pairs(jobs_of("experiment=skada_bench", *smaller, *overrides), pairs):
        path, method = folder / f"{job.key}.json", job.config["method"]
        if not path.exists():
            write_text(path, json.dumps(outcome_of(job.config, limit)))
        outcome, name = json.loads(path.read_text()), method.get("adapter", method["name"])
        seconds[name] += outcome["seconds"]
        if "result" in outcome:
            results.append(Result.from_json(outcome["result"]))
        else:
            failures[name, outcome["failure"]] += 1
    print(Protocol().write(results, folder))
    print("\nCPU seconds:", ", ".join(f"{name} {total:.0f}" for name, total in seconds.items()))
    for (name, why), count in sorted(failures.items()):
        print(f"{name}, {count} jobs: {why}")


def cost():
    """The CPU time of a job with five validators over that with one, for each of the five. The least of three runs."""
    for method in COSTED:
        seconds = {}
        for validators in (FIVE, *FIVE.split(",")):
            common = "dataset=mnist_usps", "dataset.max_rows=500", "diagnostics=false", "n_jobs=1"
            (job,) = jobs_of(*common, *method.split(), f"protocol.validators=[{validators}]")
            data, times = runner.load(job.config), []
            for _ in range(3):
                began = time.process_time()
                runner.run(job.config, data)
                times.append(time.process_time() - began)
            seconds[validators] = min(times)
        five = seconds.pop(FIVE)
        print(f"{method}: {five:.2f} s;", ", ".join(f"{five / one:.2f} × {name}" for name, one in seconds.items()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=["compare", "cost"])
    parser.add_argument("folder", type=Path, nargs="?", default="outputs/skada_bench")
    parser.add_argument("overrides", nargs="*", help="narrow or change the preset")
    parser.add_argument("--pairs", type=int, default=2, help="of each dataset")
    parser.add_argument("--rows", type=int, default=400, help="of each domain, before the split")
    parser.add_argument("--limit", type=float, default=45, help="the CPU seconds after which a job is stopped")
    arguments = parser.parse_intermixed_args()
    with threadpool_limits(1):
        if arguments.part == "cost":
            cost()
        else:
            compare(
                arguments.folder, arguments.pairs, arguments.rows, arguments.limit, ["n_jobs=1", *arguments.overrides]
            )
