"""A table as it was read: which column is which, and where in the file a row came from."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from raterlab.algorithms.errors import InputError, listing, unknown

# For each role, the usual names of its column, the likeliest first.
Roles = Mapping[str, Sequence[str]]


def plain(name: object) -> str:
    """A column's name without letter case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", str(name)).casefold()


@dataclass(frozen=True)
class Table:
    """`frame`'s index counts its records, and `line` turns that into the row that a user sees.

    `stem` names a file that is one of a folder's. `comma_is_decimal` is set where the separator
    settles what 1,234 means. `title` holds the rows above the header.
    """

    frame: pd.DataFrame
    origin: str
    line: Callable[[Any], object] = lambda label: label
    stem: str | None = None
    comma_is_decimal: bool = False
    title: Sequence[Sequence[str]] = ()

    def only(self, rows: Any) -> "Table":
        return replace(self, frame=self.frame[rows])

    def error(self, message: str) -> InputError:
        return InputError(f"{self.origin}: {message}")

    def where(self, position: int) -> str:
        return f"row {self.line(self.frame.index[position])}"

    def refuse(self, bad: Any, column: str, problem: str) -> None:
        """Raise for the first row in which `bad` is true, naming it and its value."""
        bad = np.asarray(bad)
        if bad.any():
            first, others = int(bad.argmax()), int(bad.sum()) - 1
            value = self.frame[column].iloc[first]
            shown = "empty" if pd.isna(value) or value == "" else repr(str(value)[:60])
            more = f" {others:,} more row{'s are' if others > 1 else ' is'} like it." * (others > 0)
            raise InputError(
                f"{self.origin}, {self.where(first)}: {column} is {shown}, {problem}.{more}"
            )

    def find(self, roles: Roles, given: Mapping[str, str] | None) -> dict[str, str]:
        """The column for each role that has one. The user's own choices come first."""
        found = {}
        for role, name in (given or {}).items():
            if role not in roles:
                raise unknown("column role", role, roles)
            found[role] = self.column(name)
        for role, usual in roles.items():
            for name in () if role in found else usual:
                if matches := [c for c in self._named(name) if c not in found.values()]:
                    found[role] = self._only(matches, role)
                    break
        return found

    def column(self, name: str) -> str:
        """The column that the user named, in any letter case."""
        matches = [name] if name in self.frame else self._named(name)
        if not matches:
            raise self.error(str(unknown("column", name, self.frame.columns)))
        return self._only(matches, name)

    def _named(self, name: str) -> list[str]:
        return [column for column in self.frame.columns if plain(column) == plain(name)]

    def _only(self, matches: list[str], role: str) -> str:
        if len(matches) > 1:
            raise self.error(f"several columns could be {role}: {listing(matches)}. Rename one.")
        return matches[0]

    def lacks(self, needed: str, example: str) -> InputError:
        return self.error(
            f"found no {needed} among the columns {listing(self.frame.columns)}. Say which is"
            f" which, such as --columns {example}."
        )
