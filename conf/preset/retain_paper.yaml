# @package model
units: 128
optimizer: adadelta
learning_rate: 1.0
weight_decay: 0.0
averaging: 0.0
