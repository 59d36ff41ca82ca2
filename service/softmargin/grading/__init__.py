"""Judges whether an answer is an optimum, names the mistake if it is not, and writes the reports."""
