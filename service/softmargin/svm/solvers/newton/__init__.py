"""Newton's method on the free rows, which finishes both SMO and coordinate descent."""
