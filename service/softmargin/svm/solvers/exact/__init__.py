"""Pivoting on rational numbers: exact, or with about a hundred digits."""
