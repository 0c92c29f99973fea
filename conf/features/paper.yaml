# The inputs of the study's paper.
set: paper
