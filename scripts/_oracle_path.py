"""Importing this makes the oracle's modules importable."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "benches" / "oracle"))
