#!/usr/bin/env python3
"""Writes a tiny random checkpoint for each model family, and what transformers makes of it."""

import argparse
import shutil
from pathlib import Path

import torch
from transformers import AutoModelForImageTextToText, AutoProcessor, logging

import _oracle_path  # noqa: F401
from tiny.configs import BLUEPRINTS, Blueprint
from tiny.expected import WeakFixtureError, pair_logits, write_expected
from tiny.images import write_images
from tiny.original import write_original
from tiny.weights import Tensors, random_tensors, save_shards

FIXTURES = Path(__file__).resolve().parent.parent / "tests" / "fixtures" / "tiny"


def write_released(root: Path, family: str, blueprint: Blueprint) -> Tensors:
    """Keeps the first seed whose results are varied and free of near-ties."""
    folder, count = root / family, blueprint.shards
    blueprint.write(folder)
    for seed in range(100):
        tensors = random_tensors(blueprint, folder, seed)
        items = list(tensors.items())
        save_shards(folder, (dict(items[k::count]) for k in range(count)), count)
        try:
            write_expected(root, family)
        except WeakFixtureError as weakness:
            print(f"{family}: seed {seed} gives {weakness}")
        else:
            print(f"{family}: seed {seed} kept")
            return tensors
    raise SystemExit(f"{family}: no seed makes a good fixture")


def write_resaved(root: Path, family: str) -> None:
    source, folder = root / family, root / f"{family}-resaved"
    model, report = AutoModelForImageTextToText.from_pretrained(source, output_loading_info=True)
    assert not any(report.values()), report
    model.save_pretrained(folder, save_original_format=False)
    AutoProcessor.from_pretrained(source).save_pretrained(folder)
    torch.testing.assert_close(pair_logits(root, folder.name), pair_logits(root, family))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", nargs="?", type=Path, default=FIXTURES)
    root = parser.parse_args().out
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    write_images(root / "images")
    for make in BLUEPRINTS:
        family, blueprint = make.__name__, make()
        for suffix in ("", "-resaved", "-original"):
            shutil.rmtree(root / f"{family}{suffix}", ignore_errors=True)
        tensors = write_released(root, family, blueprint)
        if family != "smolvlm":
            write_resaved(root, family)
        if family == "internvl":
            write_original(blueprint, tensors, root / "internvl-original")


if __name__ == "__main__":
    with torch.no_grad():
        main()
