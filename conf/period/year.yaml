unit: year
length: 1
