"""Works out an activity's grader from its source notebook, and writes it as a grader module."""
