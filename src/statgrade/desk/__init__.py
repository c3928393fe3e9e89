"""Written answers and overrides, through nbgrader's gradebook and formgrader."""
