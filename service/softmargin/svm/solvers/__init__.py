"""The solvers, one method a file or folder. `base` says what they take and return."""
