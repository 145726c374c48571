"""The one error that means "the input is wrong", and help with wording it."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice


class InputError(ValueError):
    """Bad input. The message names the cause and the remedy; commands exit with status 2."""


def listing(names: Iterable[object], *, most: int = 12) -> str:
    """Join names for a message, stopping after `most` of them."""
    shown = [str(name) for name in islice(names, most + 1)]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "")


def unknown(kind: str, name: object, known: Iterable[object]) -> InputError:
    """The error for a name that is not among the known ones, with its nearest match."""
    choices = [str(choice) for choice in known]
    near = get_close_matches(str(name), choices, n=1, cutoff=0.5)
    hint = f" Did you mean {near[0]!r}?" if near else ""
    return InputError(f"Unknown {kind} {name!r}.{hint} Choose from: {listing(choices, most=40)}.")
