"""The examples: configs that ship with the package, and synthetic data that are generated from a seed."""
