"""What can be measured of how an image looks, and the plain words for it."""
