"""Shards: packing, labels, the known data sets and remote files."""
