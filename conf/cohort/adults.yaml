min_age: 18
max_age: null
