# An autoencoder, then a dense ReLU network on its code.
_target_: clinrisk_cli.models.ae_dnn.AeDnn
encoder: [500, 250, 100] # the last is the code; the decoder mirrors these
encoder_epochs: 5 # at most
encoder_learning_rate: 0.001
fine_tune: true # false keeps the encoder fixed while the network learns the labels
hidden: [100, 100, 100]
dropout: 0.2
scaling: rank # standard, rank or minmax

optimizer: adamw # adamw, adam, adadelta or sgd
learning_rate: 0.001
weight_decay: 0.1
batch_size: 256 # at most
epochs: 100 # at most
patience: 5 # epochs without a better validation loss before stopping
averaging: 0.3 # what is left of the running average of the weights after an epoch; 0 for none
device: ${device}
