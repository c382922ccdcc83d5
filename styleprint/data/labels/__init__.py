"""What is known of each image: its labels and its split, from a table, a pattern or its folder."""
