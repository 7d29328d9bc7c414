# A small config: one file, and a score that ranks but is not a probability. The data are synthetic.

title: Spring campaign response score
datasets: {mailing: ../data/campaign.csv}
outcome: responded
models:
  response: {column: response_score, kind: score, higher_means: event}
words: {subject: customer, event: responder, action: contact}
output: ../outputs
