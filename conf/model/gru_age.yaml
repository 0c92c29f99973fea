# One GRU layer over the steps, whose first state is set by age.
_target_: clinrisk_cli.models.gru_age.GruAge
width: 0 # 0: as wide as a step's inputs, from 32 to 161
static: false # true also gives the static fields to the output layer
dropout: 0.2
scaling: standard # standard, rank or minmax

optimizer: adamw # adamw, adam, adadelta or sgd
learning_rate: 0.003
weight_decay: 0.1
batch_size: 256 # at most
epochs: 100 # at most
patience: 5 # epochs without a better validation loss before stopping
averaging: 0.3 # what is left of the running average of the weights after an epoch; 0 for none
device: ${device}
