"""The usual script with DALI's reader, decoder and resizer in the DataLoader's place. It takes the same arguments."""

import sys
from collections.abc import Iterator
from pathlib import Path

from nvidia.dali import Pipeline, fn
from nvidia.dali.plugin.pytorch import DALIGenericIterator, LastBatchPolicy
from torch import Tensor

from benchmarks.peers.usual_script import batch_size, main
from styleprint.images.spec import ImageSpec


def dali_batches(images: str, spec: ImageSpec, workers: int, on_gpu: bool) -> tuple[list[str], Iterator[Tensor]]:
    paths = sorted(map(str, Path(images).glob("*/*")))
    pipeline = Pipeline(batch_size(spec, on_gpu), max(workers, 1), 0 if on_gpu else None)
    with pipeline:
        files, _ = fn.readers.file(files=paths, name="files")
        decoded = fn.decoders.image(files, device="mixed" if on_gpu else "cpu")
        resized = fn.resize(decoded, resize_shorter=spec.size)
        pipeline.set_outputs(fn.crop_mirror_normalize(resized, crop=(spec.size, spec.size), std=255.0))
    batches = DALIGenericIterator(pipeline, ["pixels"], reader_name="files", last_batch_policy=LastBatchPolicy.PARTIAL)
    return paths, (batch["pixels"] for (batch,) in batches)


if __name__ == "__main__":
    main(dali_batches, *sys.argv[1:])
