# @package model
optimizer: adam
learning_rate: 0.005
weight_decay: 0.0
batch_size: 100
dropout: 0.0
averaging: 0.0
