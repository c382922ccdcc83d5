"""Random views of whole batches, made on the training device with parameters drawn per image."""
