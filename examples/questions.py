"""The questions that people bring, with no training: python examples/questions.py COLLECTION NEW_IMAGES

Each is a folder, a zip or Parquet files. In a notebook, end a cell with any of these results to see its pictures.
"""

import sys

import styleprint

images, new_images = sys.argv[1:]

# For a model of your own images, which is better: styleprint.fit(images)
model = styleprint.StyleModel.load("general")
collection = model.index(images)

groups = collection.groups()
print("Looks:", groups["description"].unique().to_pylist())

examples = groups["path"][:3]  # the most typical of the largest group
print("More like these:", collection.search(examples, k=5)["path"].to_pylist())

print("Off-style:", collection.outliers(5)["path"].to_pylist())
print("Main directions:", collection.directions()["description"].unique().to_pylist())

audit = collection.audit()  # the folders are the labels; or labels="labels.csv"
print(audit)

drift = collection.drift(new_images)
print(drift, drift.paths[:5])
