"""Email a built folder, to each recipient once."""
