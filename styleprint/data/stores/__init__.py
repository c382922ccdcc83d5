"""The places that `--images` may name: a folder, a zip, or Parquet files."""
