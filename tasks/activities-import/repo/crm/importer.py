"""Reads activities from CSV."""

import csv
import io
from dataclasses import dataclass, field
from datetime import datetime

from crm.store import KINDS, Activity

COLUMNS = ("id", "contact", "kind", "date", "minutes")


@dataclass(frozen=True)
class RowError:
    line: int
    message: str


@dataclass
class ImportResult:
    created: int = 0
    updated: int = 0
    errors: list[RowError] = field(default_factory=list)


def parse_row(row):
    """Turn a mapping of column names to text into an Activity, or raise ValueError."""
    values = {column: row[column].strip() for column in COLUMNS}
    kind = values["kind"].lower()
    if kind not in KINDS:
        raise ValueError(f"unknown kind {kind!r}")
    return Activity(
        id=values["id"],
        contact=values["contact"].lower(),
        kind=kind,
        date=datetime.strptime(values["date"], "%Y-%m-%d").date(),
        minutes=int(values["minutes"]),
    )


def import_activities(text, store):
    """Read the text of a CSV file into the store, and return an ImportResult."""
    result = ImportResult()
    reader = csv.DictReader(io.StringIO(text))
    for row in reader:
        store.add(parse_row(row))
        result.created += 1
    return result
