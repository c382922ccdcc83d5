"""Looks that go with a label: `scan` proves that one does, `looks` outlines it, and `findings` ranks them."""
