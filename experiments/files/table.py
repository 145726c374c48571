"""A table as it was read: which column is which, and where in the file a row came from."""

import logging
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, Literal

import numpy as np
import pandas as pd

from raterlab.algorithms.errors import InputError, listing, unknown

log = logging.getLogger(__name__)

# For each role, the usual names of its column, the likeliest first. The role's own name comes
# before them all, unless it is among them.
Roles = Mapping[str, Sequence[str]]
UNNAMED = "Unnamed: "


@lru_cache(maxsize=4096)
def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name)).casefold()


def plain(name: object) -> str:
    """A column's name without letter case, spaces or punctuation."""
    return _plain(str(name))


@lru_cache(maxsize=256)
def _in_order(role: str, usual: tuple[str, ...]) -> list[str]:
    names = [plain(name) for name in usual]
    return names if plain(role) in names else [plain(role), *names]


@dataclass(frozen=True)
class Table:
    """`frame`'s index counts its records, and `line` turns that into the row that a user sees.

    `stem` names a file that is one of a folder's. `comma_is_decimal` is set where the separator
    settles what 1,234 means. `notes` are the key and value rows above the header. Ids are text
    unless they come from a DataFrame, and are unescaped if they come from a text file.
    """

    frame: pd.DataFrame
    origin: str
    line: Callable[[Any], object]
    kind: Literal["text", "typed", "frame"] = "typed"
    stem: str | None = None
    comma_is_decimal: bool = False
    notes: Mapping[str, str] = field(default_factory=dict)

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
            shown = "empty" if pd.isna(value) is True or str(value) == "" else repr(str(value)[:60])
            more = f" {others:,} more row{'s are' if others > 1 else ' is'} like it." * (others > 0)
            raise InputError(
                f"{self.origin}, {self.where(first)}: {column} is {shown}, {problem}.{more}"
            )

    def refuse_conflicts(
        self, keys: list[np.ndarray], values: np.ndarray, column: str, same: str
    ) -> None:
        """Raise if two rows have the same `keys` and different `values`."""
        *others, last = (np.diff(key) for key in keys)
        in_order = all((steps >= 0).all() for steps in others)
        if in_order and ((last > 0) | np.any([steps > 0 for steps in others], axis=0)).all():
            return
        repeated = pd.DataFrame(np.column_stack(keys)).duplicated()
        if repeated.any():
            new = ~pd.DataFrame(np.column_stack([*keys, values])).duplicated()
            problem = f"but an earlier row has another value for the same {same}. Keep one of them"
            self.refuse(repeated & new, column, problem)

    def refuse_repeats(self, columns: Iterable[str]) -> None:
        """Raise if one of `columns` has the same heading as another."""
        if repeats := [column.split("\t")[0] for column in columns if "\t" in column]:
            raise self.error(f"several columns are called {repeats[0]}. Rename or remove one.")

    def skip(self, rows: np.ndarray, reason: str) -> np.ndarray:
        """Say that the rows in which `rows` is true are left out, and return it."""
        if count := np.count_nonzero(rows):
            first = self.where(int(rows.argmax()))
            which = f"{count:,} rows, from {first}," if count > 1 else first
            log.warning("%s: skipping %s where %s.", self.origin, which, reason)
        return rows

    def find(self, roles: Roles, given: Mapping[str, str] | None) -> dict[str, str]:
        """The column for each role that has one. The user's own choices come first."""
        found = {}
        for role, name in (given or {}).items():
            if role not in roles:
                raise unknown("column role", role, roles)
            found[role] = self.column(name)
        for role, usual in roles.items():
            for name in () if role in found else _in_order(role, tuple(usual)):
                matches = self._headings.get(name)
                if matches and (free := [c for c in matches if c not in found.values()]):
                    found[role] = self._only(free, role)
                    break
        return found

    def column(self, name: str) -> str:
        """The column that the user named, in any letter case."""
        matches = self._headings.get(plain(name), [])
        matches = [c for c in matches if c.split("\t")[0] == name] or matches
        if not matches:
            raise self.error(str(unknown("column", name, self.frame.columns)))
        return self._only(matches, name)

    def spare(self, taken: Iterable[str]) -> list[str]:
        """The columns that have a heading but no role."""
        used = set(taken)
        return [name for name in self.frame if name not in used and not name.startswith(UNNAMED)]

    @cached_property
    def _headings(self) -> dict[str, list[str]]:
        headings: dict[str, list[str]] = {}
        for column in self.frame:
            headings.setdefault(plain(column.split("\t")[0]), []).append(column)
        return headings

    def _only(self, matches: list[str], role: str) -> str:
        if len(matches) > 1:
            names = listing(match.split("\t")[0] for match in matches)
            raise self.error(f"several columns could be {role}: {names}. Rename or remove one.")
        return matches[0]

    def lacks(self, needed: str, example: str | None) -> InputError:
        """The error for a missing column. `example` is for tables that --columns applies to."""
        remedy = f"Say which is which, such as --columns {example}"
        columns = listing(repr(name[:40]) for name in self.frame)
        return self.error(
            f"found no {needed} among the columns {columns}."
            f" {remedy if example else 'Name it in a header row'}."
        )
