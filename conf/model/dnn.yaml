# A dense ReLU network on the flat inputs.
_target_: clinrisk_cli.models.dnn.Dnn
hidden: [100, 100, 100]
dropout: 0.2
scaling: rank # standard, rank or minmax

optimizer: adamw # adamw, adam, adadelta or sgd
learning_rate: 0.003
weight_decay: 0.1
batch_size: 256 # at most
epochs: 100 # at most
patience: 5 # epochs without a better validation loss before stopping
averaging: 0.3 # what is left of the running average of the weights after an epoch; 0 for none
device: ${device}
