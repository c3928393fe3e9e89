"""Decides whether an answer is right, and says why not. Needs only numpy, scipy and pandas."""
