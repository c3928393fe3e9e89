"""The answer key: what the references give, on which inputs, and what builds on what."""
