# A deep, narrow recurrent network with a latent regulator.
_target_: clinrisk_cli.models.rnn_lr.RnnLr
cell: gru # gru or lstm
layers: 8
width: 16
units: 8 # to which each layer's last state is projected
regulator: true # false is the paper's ablation
head: [64, 32] # hidden widths, before the output layer
dropout: 0.4
scaling: rank # standard, rank or minmax

optimizer: adamw # adamw, adam, adadelta or sgd
learning_rate: 0.003
weight_decay: 0.1
batch_size: 256 # at most
epochs: 100 # at most
patience: 5 # epochs without a better validation loss before stopping
averaging: 0.3 # what is left of the running average of the weights after an epoch; 0 for none
device: ${device}
