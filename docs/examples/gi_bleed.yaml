# A GI bleed within 90 days of a first exposure to celecoxib or diclofenac.
defaults:
  - outcome
  - override /dataset: omop
  - override /period: year

# One step that holds the whole record, since an old ulcer still matters.
period:
  length: 100
history: 1

target:
  index:
    first: {codes: [drug:1118084, drug:1124300]}
  window: 1day  # so that the model sees which of the two it was
  horizon: 90days
  outcome: {codes: [condition:192671]}
