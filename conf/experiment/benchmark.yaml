# @package _global_
# The default method against no adaptation, the papers' method, SKADA and the oracle, on the 43 real tasks.
# It needs SKADA. A fifth of each target is held out.
name: benchmark
study: benchmark
diagnostics: false
sweep:
  tasks: >-
    dataset=office_caltech,amazon_reviews,mnist_usps,gas_drift,heart_disease,wine_quality,mushroom
    pairs=all dataset.max_rows=1000 dataset.held_out=0.2
  methods:
    - method=source_only,adaptive,sf_pairs,target_oracle
    - method=skada method.adapter=LinearOTMapping,CORAL
