unit: month
length: 1
