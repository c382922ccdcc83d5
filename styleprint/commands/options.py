"""Command-line options that several of the runner's commands have."""

import argparse
from pathlib import Path

from styleprint.collection.parts import DEFAULT_EMBEDDINGS
from styleprint.runtime.model import DEFAULT_MODEL
from styleprint.runtime.sessions import DEVICES


def add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model", type=Path, default=DEFAULT_MODEL, help="an exported model folder, or general (%(default)s)"
    )
    add_device_option(parser)


def add_device_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", choices=DEVICES, default="auto", help="auto is CUDA if it works, else the CPU")


def add_collection_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--embeddings", type=Path, default=DEFAULT_EMBEDDINGS, metavar="EMB", help="(%(default)s)")
    parser.add_argument("--model", type=Path, help="the model that made them, if it has moved")
