# yaml-language-server: $schema=schema.json
# Graduate admissions to six large departments at UC Berkeley in 1973.
# Counts from Bickel, Hammel and O'Connell (1975).
title: Graduate admissions at Berkeley, 1973

data:
  path: config/data/berkeley_1973.csv
  group: gender
  stratum: department
  successes: admitted
  trials: applied

words: {people: applicants, success: admitted, stratum: department, strata: departments}
reference: male
models: [pooled, independent] # the first is the headline
interval: 0.89

populations:
  # What would the gap be at a campus where department A is half the size of each of the others?
  other_campus: {A: 5, B: 10, C: 10, D: 10, E: 10, F: 10}

seed: 1973
