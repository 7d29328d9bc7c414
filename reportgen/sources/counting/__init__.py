"""From checked rows to tallies and the other counts."""
