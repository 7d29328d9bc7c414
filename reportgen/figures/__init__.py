"""Charts: described as plain data by the templates, and drawn here as SVG."""
