"""The marking pages, where staff mark written answers, settle held ones and override scores."""
