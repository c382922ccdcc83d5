"""Stored embeddings: updating and searching them."""
