# The groups dataset, method, similarity, matcher, solver, validator and divergence have no files: they come from
# the registry, and their settings from the plugins' constructors. `daframe plugins` lists them.
defaults:
  - _self_
  - dataset: moons
  - method: sf
  # Left empty, these four are the ones that the method names.
  - similarity: null
  - matcher: null
  - solver: null
  - validator: null
  - divergence: h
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

decision:
  threshold: null
  costs: null
  class_shares: null
  unsure_below: 0.7

labels:
  count: 30
  file: null
  use: null

hydra:
  # daframe makes the run folders itself, and writes the resolved config into each.
  output_subdir: null
  sweep:
    subdir: ""
  job:
    chdir: false
