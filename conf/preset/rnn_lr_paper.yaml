# @package model
optimizer: adam
learning_rate: 0.01
weight_decay: 0.005
dropout: 0.2
averaging: 0.0
