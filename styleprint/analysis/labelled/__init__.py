"""Scoring vectors against labels."""
