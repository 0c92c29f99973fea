unit: day
length: 1
