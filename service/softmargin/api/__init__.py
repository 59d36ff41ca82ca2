"""The HTTP layer: thin routes over operations."""
