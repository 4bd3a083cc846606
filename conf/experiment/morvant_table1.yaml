# @package _global_
# Table 1, Figure 2 and Figure 3 of Morvant et al.
name: morvant_table1
study: morvant_table1
sweep:
  tasks: "dataset=moons dataset.angle=20,30,40,50,60,70,80,90"
  rows:
    - "method=sf validator=reverse similarity=gaussian,gaussian_st"
    # Only strong pair weights: here reverse validation favours a weak one, which doesn't adapt.
    - "method=sf_pairs method.pair_share=[0.2,0.4] matcher=hungarian,perfect similarity=gaussian,gaussian_st"
  seeds: "seed=range(10)"
