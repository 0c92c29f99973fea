# RETAIN: two recurrent networks weigh the steps and the inputs within them.
_target_: clinrisk_cli.models.retain.Retain
width: 128 # of the embedding
units: 32 # of each recurrent network
dropout: 0.5
scaling: standard # standard, rank or minmax

optimizer: adamw # adamw, adam, adadelta or sgd
learning_rate: 0.003
weight_decay: 0.1
batch_size: 512 # at most
epochs: 50 # at most
patience: 3 # epochs without a better validation loss before stopping
averaging: 0.3 # what is left of the running average of the weights after an epoch; 0 for none
device: ${device}
