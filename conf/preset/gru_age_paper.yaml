# @package model
defaults:
  - gru_paper
