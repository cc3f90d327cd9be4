"""Measures the verdict on planted facts. Running needs the leakscope package and Pillow.

    python -m tools.planted --suite single --pairs PAIRS.jsonl --gate --out rows.jsonl
    python -m tools.planted --report rows.jsonl

PAIRS.jsonl has image_0, caption_0 and words_0 ("boat|ship"), and the same with 1. The grocery
suite needs a kind in place of the words. A second run skips the rows that --out has.
"""

import argparse
from pathlib import Path

from tools.planted.facts import Pools, read_rows
from tools.planted.questions import ORDINALS, SUITES, Plan
from tools.planted.report import report


def counts(text: str) -> list[int]:
    numbers = [int(number) for number in text.split(",")]
    if not all(2 <= number <= len(ORDINALS) for number in numbers):
        raise argparse.ArgumentTypeError(f"give numbers from 2 to {len(ORDINALS)}")
    return numbers


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("give 1 or more")
    return int(text)


def parser() -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    job = result.add_mutually_exclusive_group(required=True)
    job.add_argument("--out", type=Path, help="rows are appended, and drawings go beside it")
    job.add_argument("--report", type=Path, nargs="+", metavar="FILE", help="print tables of rows")
    result.add_argument("--suite", choices=SUITES, default="single")
    result.add_argument("--model", default="HuggingFaceTB/SmolVLM-256M-Instruct")
    result.add_argument("--pairs", type=Path, help="the photos")
    result.add_argument("--images", type=counts, help="in a set: 2,4,8, or 2,3,4 for parts")
    result.add_argument(
        "--rows",
        type=positive,
        help="questions: for single, of each kind at each of --images; for grocery, pairs",
    )
    result.add_argument("--seed", type=int, default=0)
    result.add_argument("--gate", action="store_true", help="also record the gate's answers")
    return result


def measure(args: argparse.Namespace) -> None:
    # A report needs no leakscope package.
    from tools.planted.running import run

    suite = SUITES[args.suite]
    if args.images and not suite.counts:
        raise SystemExit(f"{args.suite} has a fixed number of images; leave out --images")
    pools = Pools(args.seed, args.out.parent / "planted-images", args.pairs)
    plan = Plan(pools, args.images or list(suite.counts), args.rows or suite.rows)
    run(args.model, args.suite, list(suite.questions(plan)), args.out, args.gate)


if __name__ == "__main__":
    arguments = parser().parse_args()
    if arguments.report:
        print(report([row for path in arguments.report for row in read_rows(path)]))
    else:
        measure(arguments)
