"""What is done with a built folder: verify it, re-perform it and sign it."""
