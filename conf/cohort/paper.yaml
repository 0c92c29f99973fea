# The cost paper's cohort. It drops most of those who die, who cost the most.
min_age: 18
max_age: 65
continuous: true
pharmacy: false
