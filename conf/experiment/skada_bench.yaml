# @package _global_
# SKADA-bench's protocol: five splits of both domains, on which every validator and the oracle choose from the same fits.
# It needs SKADA, and PyTorch for MMDLSConSMapping and TransferSubspaceLearning.
name: skada_bench
study: protocol
diagnostics: false
protocol:
  validators:
    - skada_circular
    - skada_importance_weighted
    - skada_deep_embedded
    - skada_entropy
    - skada_neighbourhood_density
    - skada_mixval
    - skada_mano
    - source_cv
sweep:
  tasks: >-
    dataset=office_caltech,amazon_reviews,mnist_usps,gas_drift,heart_disease,wine_quality,mushroom
    pairs=all dataset.max_rows=1000 dataset.resample=1
  splits: seed=range(5)
  methods:
    - method=adaptive,sf
    - method=source_only method.C=[1,0.1,10,100]
    - method=sklearn method.params.C=[1,0.1,10,100]
    - method=skada method.adapter=LinearOTMapping,OTMapping,EntropicOTMapping,ClassRegularizerOTMapping,CORAL
    - method=skada method.adapter=MultiLinearMongeAlignment,MMDLSConSMapping
    - method=skada method.adapter=SubspaceAlignment,TransferComponentAnalysis,TransferJointMatching,TransferSubspaceLearning
    - method=skada method.adapter=KMMReweight,KLIEPReweight,DensityReweight,GaussianReweight,DiscriminatorReweight
    - method=skada method.adapter=NearestNeighborReweight,MMDTarSReweight
    - method=skada method.adapter=OTLabelProp,JCPOTLabelProp,JDOT,DASVM,Gradual
