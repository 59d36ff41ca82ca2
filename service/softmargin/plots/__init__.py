"""Pictures of a version."""
