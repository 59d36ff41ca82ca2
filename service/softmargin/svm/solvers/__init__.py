"""One method a file. Only worker processes import these."""
