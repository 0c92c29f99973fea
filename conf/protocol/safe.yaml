# @package _global_
# The sound choice wherever a paper made another.
protocol: safe
