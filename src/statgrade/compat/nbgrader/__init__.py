"""Grades an existing nbgrader course, and records the grades in its own gradebook."""
