# @package _global_
# Searches for the settings with the best validation/score, which needs no target label.
defaults:
  - override /method: sf_pairs
  - override /hydra/sweeper: optuna

name: optuna
diagnostics: false

hydra:
  sweeper:
    n_trials: 20
    n_jobs: 2  # trials at a time
    params:
      method.lam: tag(log, interval(0.01, 10))
      method.pair_weight: tag(log, interval(0.01, 10))
      similarity.width: tag(log, interval(0.1, 10))
