# @package _global_
# The published set-up, flaws included. A setting written ${if_paper:A,B} is A here, and else B.
protocol: paper
