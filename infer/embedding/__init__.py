"""From a collection of images to a folder of Parquet parts, and back."""
