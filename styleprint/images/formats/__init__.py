"""What the reader needs to know of file formats: their signs, depths, colours, metadata and faults."""
