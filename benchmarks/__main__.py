"""Runs suites of benchmarks and prints a Markdown table for each. The exit status is 1 if a target is missed."""

import argparse
import sys
from importlib import import_module
from pathlib import Path

#: Each is a module whose ``rows(data)`` yields the rows of its table.
SPEED = ["kernels", "svm", "ridge", "smoothing", "scaling"]
LONG = ["accuracy", "published", "large_svm", "large_ridge", "large_gram"]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data that docs/benchmarks.md describes")
    parser.add_argument("suites", nargs="*", help=f"by default {' '.join(SPEED)}; also {' '.join(LONG)}")
    arguments = parser.parse_args()
    if not arguments.data.is_dir():
        parser.error(f"{arguments.data} is not a folder")
    if unknown := set(arguments.suites) - {*SPEED, *LONG}:
        parser.error(f"no such suite: {', '.join(sorted(unknown))}")
    missed = False
    for suite in arguments.suites or SPEED:
        print(f"\n### {suite}\n\n| Work | Beside | structkern | Target |\n|---|---|---|---|", flush=True)
        for row in import_module(f"benchmarks.{suite}").rows(arguments.data):
            short = row.met is not None and not row.met
            missed |= short
            print(f"| {row.work} | {row.beside} | {row.measured} | {row.target}{' (missed)' * short} |", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
