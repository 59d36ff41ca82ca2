"""Choosing the kernel and C by cross-validation."""
