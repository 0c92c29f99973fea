# The target's own past values and nothing else.
set: cost_only
