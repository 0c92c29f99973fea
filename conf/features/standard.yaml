# Everything that helps.
set: standard
