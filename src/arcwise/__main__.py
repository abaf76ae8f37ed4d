"""``python -m arcwise``."""

from arcwise.cli import main

main(prog_name="arcwise")
