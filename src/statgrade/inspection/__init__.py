"""Reads answers out of a live namespace, alike in a student's kernel and in a grading child."""
