"""One file for each known data set, which turns its layout into items to pack."""
