"""Use cases, from a request schema to a response schema. They know nothing of HTTP."""
