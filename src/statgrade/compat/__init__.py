"""Grades Otter's and nbgrader's assignments, unchanged, with our engine and results."""
