unit: hour
length: 1
