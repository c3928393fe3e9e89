"""Lets staff mark written answers and override scores, in nbgrader's formgrader."""
