"""Databases and Spark, which group the rows where they live and hand back counts."""
