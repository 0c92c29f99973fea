# Convolutions over time, fused with learned time weights.
_target_: clinrisk_cli.models.fusion_cnn.FusionCnn
width: 64
window: 3 # steps
head: [64] # hidden widths, before the output layer
dropout: 0.3
similarity_weight: 0.1 # of the loss that draws patients of one class together
scaling: rank # standard, rank or minmax

optimizer: adamw # adamw, adam, adadelta or sgd
learning_rate: 0.003
weight_decay: 0.1
batch_size: 256 # at most
epochs: 100 # at most
patience: 5 # epochs without a better validation loss before stopping
averaging: 0.3 # what is left of the running average of the weights after an epoch; 0 for none
device: ${device}
