"""Takes answers out of a running notebook, alike in a student's kernel and in a grading child."""
