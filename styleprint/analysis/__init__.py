"""Scores, the verdict, groups and figure layouts."""
