"""Each figure of a report, computed once and on first use. Checks and sections read from here."""
