unit: half
length: 1
