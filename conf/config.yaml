# The groups dataset, method, similarity, matcher, solver, validator, divergence and encoder have no files: they come
# from the registry, and their settings from the plugins' constructors. `daframe plugins` lists them.
defaults:
  - _self_
  - dataset: moons
  - method: adaptive
  # Left empty, these four are the ones that the method names.
  - similarity: null
  - matcher: null
  - solver: null
  - validator: null
  - divergence: h
  # For text and images, with any method. Left empty, it is chosen by the kind of column.
  - encoder: null
  - experiment: null
  - override hydra/launcher: joblib
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

seed: 0
name: daframe        # the MLflow experiment
output_dir: outputs  # holds the store, mlflow.db, and one folder a run
n_jobs: -1           # the cores to use, which the workers of a sweep share; -1 is all
diagnostics: true    # false leaves out the bounds, the accuracy estimate and the verdict
rerun: false         # true makes a sweep run finished jobs again
study: null          # the extra tables and figures that a preset's sweep ends with
sweep: null          # a preset's axes; see docs/sweeps.md

decision:            # see docs/trust.md
  positive: null      # of two classes, the one that F1, precision, recall and the threshold are for; null is the second
  threshold: null     # predict the positive class above this probability
  costs: null         # the cost of missing a row of each class: {ill: 5}
  class_shares: null  # the target's, if known: {ill: 0.7}
  unsure_below: null  # flag predictions less probable than this, after any costs; null is 0.7, or less so that at most half are flagged

labels:
  count: 30   # how many target rows to_label.csv lists
  file: null  # that file, filled in
  use: null   # audit or fit; null lists rows for an audit, and follows the file's column `use`

protocol:            # see docs/sweeps.md
  validators: null    # a list: split both domains, and score each candidate by these and the oracle
  held_out: 0.2       # the share of each domain that is then set aside

hydra:
  # daframe makes the run folders itself, and writes the resolved config into each.
  output_subdir: null
  sweep:
    subdir: ""
  job:
    chdir: false
