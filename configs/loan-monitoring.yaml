# Monthly monitoring: one file a month, with outcomes that take three months to arrive. The data are synthetic.

title: Personal loan scorecard
report: monitoring
datasets: {applications: ../data/loans/scores_*.csv}
period: {from: file_name}
baseline: {from: 2025-09, to: 2026-02}
outcome: {column: arrears, horizon_months: 3}
as_of: "2026-11-30"  # for build; leave it out for a scheduled run
models: {scorecard: pd}
features: [channel, income, debt_to_income, term_months]
segments: [channel]
words: {subject: loan, event: bad loan, action: decline}
output: ../outputs
