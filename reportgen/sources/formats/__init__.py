"""Each kind of file, and DataFrames, as batches of the wanted columns."""
