"""Runs student code in confined children, and brings back nothing but plain data."""
