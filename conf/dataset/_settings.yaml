# The settings of every dataset. Those that are null are told from the data. See docs/data.md.
path: ???
data_start: null         # the first and last day for which claims are complete
data_end: null
dates: null              # month_first, day_first, excel or sas
latest_birth_year: null  # for birth dates with two-digit years
decimal: null            # point or comma
encoding: null
amounts: null            # header or line, or one of them for each claim type
missing: []              # cells that stand for no value
max_unreadable: 0.01     # the share of a table's rows
elapsed: null            # minutes, hours or days, where times are not dates
includes_index_time: false
units: {}
atc_length: 4
code_maps: {dx: null, icd9: null, icd10: null, proc: null, ndc: null}
