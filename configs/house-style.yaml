# What all of a firm's reports share. A report takes it with `extends: house-style.yaml`.

brand:
  name: Example Bank
  logo: example-bank.svg
  primary: "#12436D"
  accent: "#F46A25"
  page: A4
  classification: Internal

# A policy names only what it changes; the other limits keep their defaults.
policy:
  ranking: {amber: 0.40, red: 0.30}   # floors on Gini

output: ../outputs
