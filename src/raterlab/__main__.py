"""Lets ``python -m raterlab`` stand in for the command."""

from raterlab.cli import main

main()
