"""What a stored model needs to score. It uses NumPy alone, so that the server stays small."""
