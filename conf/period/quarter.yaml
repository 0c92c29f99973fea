unit: quarter
length: 1
