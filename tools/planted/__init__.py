"""Measures the verdict on images that each hold one known fact, so that no judge is needed."""
