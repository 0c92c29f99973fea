# @package _global_
# It gives no ages.
defaults:
  - override /cohort: everyone
