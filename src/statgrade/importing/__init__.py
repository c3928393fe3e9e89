"""Turns an Otter master or an nbgrader source into an activity that needs no grader module."""
