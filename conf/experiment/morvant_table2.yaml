# @package _global_
# Table 2 and Figure 4 of Morvant et al., for the corpora that dataset.source and dataset.target name.
# For images, add encoder=descriptors,pretrained to get a table for each.
name: morvant_table2
study: morvant_table2
sweep:
  concepts: "dataset=concepts pairs=all"
  rows: "method=sf,sf_pairs similarity=gaussian,gaussian_st method.scoring=f1"
