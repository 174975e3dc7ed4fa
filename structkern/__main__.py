"""``python -m structkern``."""

from structkern.cli.app import main

main()
