_target_: imblearn.under_sampling.RandomUnderSampler
sampling_strategy: auto  # equal classes; for two classes, 0.5 gives one rare row to two common ones
