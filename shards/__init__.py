"""Images in: reading an image, listing a folder, writing and reading WebDataset tars, the data sets."""
