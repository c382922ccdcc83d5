"""Bytes to pixels, fitting them to a spec, and listing a folder."""
