"""Inputs and shortcuts that several folders of tests share."""
