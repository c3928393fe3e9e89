"""Grades an existing Otter assignment with its own tests, by Otter's rules."""
