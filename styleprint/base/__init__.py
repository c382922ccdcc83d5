"""Plumbing that every other folder shares."""
