# @package model
optimizer: sgd
learning_rate: 0.05
weight_decay: 0.0
dropout: 0.0
scaling: minmax
averaging: 0.0
