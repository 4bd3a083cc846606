# @package _global_
# What each part of the default method is worth, on the 43 real tasks.
name: ablations
study: benchmark
diagnostics: false
sweep:
  tasks: >-
    dataset=office_caltech,amazon_reviews,mnist_usps,gas_drift,heart_disease,wine_quality,mushroom
    pairs=all dataset.max_rows=1000
  rows:
    - method=adaptive
    - method=adaptive method.align=false
    - method=adaptive method.align=[moments]
    - method=adaptive method.propagate=false
    - method=adaptive method.class_shares=source
    - method=adaptive method.quantifier=em
    - method=adaptive method.learners=[logistic]
    - method=adaptive method.predict_with=similarity
