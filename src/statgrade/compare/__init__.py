"""Compares numbers, tables and samples, and puts differences into words."""
