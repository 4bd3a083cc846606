# @package _global_
# Figure 2 of Dhouib and Redko. The paper's setting is dataset.sigma=0.5; it gives no margin.
name: dhouib_figure2
study: dhouib_figure2
sweep:
  # The held-out rows are the 30 target draws: the fit doesn't depend on the draw.
  data: "dataset=gaussians dataset.n=500 dataset.n_test=15000 dataset.angle=0,15,30,45,60,75,90"
  methods: "method=bilinear,bound_l1,bound_chi2"
  settings:
    # The L1 form hangs on the worst source row, so the main figure averages over source samples too.
    - "similarity=bilinear dataset.sigma=0.5 method.margin=0.2 seed=range(5)"
    - "similarity=bilinear dataset.sigma=0.5 method.margin=0.05 seed=0"
    - "similarity=bilinear dataset.sigma=0.25,1.0 method.margin=0.2,0.05 seed=0"
    - "similarity=linear dataset.sigma=0.5 method.margin=0.2 seed=0"
