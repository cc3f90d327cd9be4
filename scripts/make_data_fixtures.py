#!/usr/bin/env python3
"""Writes a small data set in each layout, and the scores that transformers gives on it.

The rows are made up. The video needs ffmpeg.
"""

import json
import shutil
from pathlib import Path

import torch

import _oracle_path  # noqa: F401
from reference import Reference
from tiny.layouts import write_layouts
from tiny.scores import Scorer

FIXTURES = Path(__file__).resolve().parent.parent / "tests" / "fixtures"


def main() -> None:
    root = FIXTURES / "data"
    shutil.rmtree(root, ignore_errors=True)
    scorer = Scorer(Reference(str(FIXTURES / "tiny" / "qwen2_5_vl")))
    expected = {layout.name: scorer.expected(layout) for layout in write_layouts(root)}
    (FIXTURES / "tiny" / "expected" / "data.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    with torch.no_grad():
        main()
