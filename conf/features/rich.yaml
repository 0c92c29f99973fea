# `standard`, and inputs that only a well-regularised model gains from. `model=auto` takes it.
set: rich
