"""Softmargin: certified soft-margin SVMs over HTTP."""
