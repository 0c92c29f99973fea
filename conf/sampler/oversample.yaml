_target_: imblearn.over_sampling.RandomOverSampler
sampling_strategy: auto  # equal classes; for two classes, 0.5 gives one rare row to two common ones
