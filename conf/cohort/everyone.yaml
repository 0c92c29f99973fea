# All ages.
min_age: null
max_age: null
