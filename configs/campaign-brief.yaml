# Two pages for a marketing manager: does the score work, and how far down the list does it pay to go?
# The data are synthetic.

title: Spring campaign
report: business
datasets: {mailing: ../data/campaign.csv}
outcome: responded
models:
  response: {column: response_score, kind: score, higher_means: event}
period: month
segments: [tenure]
words: {subject: customer, event: responder, action: contact}
economics:
  currency: EUR
  cost_per_action: 4
  value_per_event: 70
  population: 200000
email:  # with no smtp, `reportgen send` writes message.eml and sends nothing
  from: Model reports <reports@example.com>
  to: [marketing@example.com]
output: ../outputs
