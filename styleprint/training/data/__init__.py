"""Batches of uint8 images in a reproducible order, streamed from shards or held in memory."""
