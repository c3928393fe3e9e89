"""Derives a `Plot` from the figure that an author draws."""
