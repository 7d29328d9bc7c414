# A full validation. The data are synthetic: `reportgen demo` generates them.

extends: house-style.yaml
title: Credit card default model

# The first dataset is the baseline, and the verdict is about the last.
datasets:
  development: ../data/cards/development.csv
  test: ../data/cards/test.csv
  out_of_time: ../data/cards/out_of_time.csv

outcome: default
models:
  champion: pd

about:
  id: PD-CARD-01
  version: "3.2"
  owner: Retail Credit Risk
  purpose: >-
    Estimates the probability that a new credit card account defaults within twelve months. It is used to refer
    applications for review, and as an input to pricing and provisions.
  limitations:
    - The data are synthetic. They describe no real customer or bank.
    - Only approved applications have an outcome, so performance on declined applicants is unknown.
    - The sales channel is not an input to the model.

words: {subject: account, event: default, action: review}

# Without this list, the report has the same sections less `text`, with their default options.
sections:
  - summary
  - text: {title: Scope and model design, file: card-default-scope.md}
  - data
  - deciles
  - lift: {depth: 20%}
  - discrimination
  - cutoffs: {at: [0.10], beta: 2}
  - calibration
  - imbalance
  - methods
