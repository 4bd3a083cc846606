"""The arguments of `daframe`, `daframe -m` and `daframe adapt`."""

import argparse
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

from daframe.config.request import Request, Verbatim
from daframe.errors import unknown

USAGE = """\
daframe [KEY=VALUE ...]                        one experiment
       daframe -m [KEY=VALUE,VALUE ...]               a sweep
       daframe adapt SOURCE TARGET --label NAME ...   one experiment on two files
       daframe predict RUN FILE --out FILE            apply a run's model to new rows
       daframe assess REFERENCE NEW --label NAME ...  judge any model by its logged probabilities
       daframe report                                 compare an experiment's runs
       daframe rerun RUN                              repeat a run, and say what differs
       daframe ui                                     browse the runs in MLflow
       daframe plugins [show | new | check]           list, explain, start or test plugins"""

KEYS = """\
keys:
  dataset= method= similarity= matcher= solver= validator= divergence= encoder=
                    a plugin by name; `daframe plugins` lists them and their settings
  KIND.SETTING=     a plugin's setting, such as dataset.angle=40 or method.lam=0.1
  method.learners=[logistic,{name:kernel,centres:300}]  method.align=[moments]
                    the plugins within a method, by name or with their settings
  experiment=       a preset: benchmark, ablations, morvant_table1, morvant_table2,
                    dhouib_figure2, skada_bench, optuna
  pairs=all         with -m, every source-target pair of a benchmark
  seed=0            the source of all randomness
  name=daframe      the MLflow experiment
  output_dir=outputs
                    holds the store, mlflow.db, and one folder a run
  n_jobs=-1         the cores to use; -1 is all
  diagnostics=true  false leaves out the bounds, the accuracy estimate and the verdict
  rerun=false       true makes a sweep run finished jobs again

examples:
  daframe adapt old.csv new.csv --label outcome
  daframe method=sf_pairs dataset.angle=40
  daframe -m method=adaptive,source_only dataset.angle=20,40 'seed=range(5)'
"""


def parse(argv: Sequence[str], subcommands: Sequence[str]) -> Request:
    adapt = list(argv[:1]) == ["adapt"]
    parser = _adapt_parser() if adapt else _main_parser()
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="settings, in Hydra's override syntax")
    parser.add_argument("-m", "--multirun", action="store_true", help="sweep over the values that commas separate")
    parser.add_argument("-c", "--cfg", nargs="?", const="job", metavar="job", help="print the config and stop")
    parser.add_argument("-cd", "--config-dir", metavar="DIR", help="a folder with presets in DIR/experiment/")
    args = parser.parse_intermixed_args(argv[1:] if adapt else argv)
    # `--cfg` takes Hydra's word `job`, or nothing, in which case it has swallowed an override.
    overrides = [*([args.cfg] if args.cfg not in (None, "job") else []), *args.overrides]
    verbatim = {}
    if adapt:
        if args.target and "=" in args.target and not Path(args.target).expanduser().exists():
            overrides, args.target = [args.target, *overrides], None
        given = {f"dataset.{key}": getattr(args, key) for key in ("source", "target", "label")}
        verbatim = {"dataset": "files"} | {key: Verbatim(text) for key, text in given.items() if text is not None}
    elif overrides and overrides[0].isalpha():
        raise unknown("command", overrides[0], ["adapt", *subcommands])
    return Request(overrides, verbatim, args.multirun, args.config_dir, args.cfg is not None)


def _main_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "daframe",
        USAGE,
        "Learn a classifier for an unlabelled target domain from a labelled source domain.",
        KEYS,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"daframe {metadata.version('daframe')}")
    return parser


def _adapt_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("daframe adapt", description="Learn from SOURCE a classifier for TARGET.")
    parser.add_argument("source", metavar="SOURCE", help="the labelled rows")
    parser.add_argument("target", metavar="TARGET", nargs="?", help="the rows to classify; their labels only score")
    parser.add_argument("--label", metavar="NAME", help="the column that holds the classes")
    return parser
