# Everyone who is enrolled at the index time, weighted by covered months.
min_age: null
max_age: null
continuous: false  # true: covered for more than 2/3 of every past period and of the forecast
pharmacy: true  # whether drugs count as cost
