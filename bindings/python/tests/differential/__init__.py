"""Seeded random programs, compared with a model in NumPy and with their own step-by-step evaluation."""
