"""One offline HTML page about a collection: its looks, its outliers, and whether to trust them."""
