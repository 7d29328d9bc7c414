"""The release number, and the versions of results.json and of the rules that turn figures into a verdict."""

__version__ = "0.2.0"
SCHEMA_VERSION = 1
RULES_VERSION = 2
"""Raise it with any change to a status or to a figure's definition, and list the figure in bundle/redefinitions.py."""
