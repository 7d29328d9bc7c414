"""The one path from any batch to checked rows."""
