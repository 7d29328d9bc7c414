"""One file for each section: its options, what it computes and what it adds to results.json."""
