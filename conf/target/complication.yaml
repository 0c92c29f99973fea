# One of several rare complications, or none, after the first days of a stay.
defaults:
  - label
  - _self_

kind: classes
