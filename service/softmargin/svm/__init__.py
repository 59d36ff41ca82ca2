"""The mathematics. It knows nothing of HTTP, SQL or pydantic."""
