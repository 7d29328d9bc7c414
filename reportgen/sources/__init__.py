"""From files and DataFrames to checked rows, and from rows to tallies."""
