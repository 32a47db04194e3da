import sqlite3
from contextlib import contextmanager

from inn.migrations import MIGRATIONS


def connect(path):
    db = sqlite3.connect(path, isolation_level=None)
    db.row_factory = sqlite3.Row
    db.execute("PRAGMA foreign_keys = ON")
    return db


@contextmanager
def transaction(db):
    db.execute("BEGIN")
    try:
        yield
    except BaseException:
        db.rollback()
        raise
    db.commit()


def migrate(db):
    current = db.execute("PRAGMA user_version").fetchone()[0]
    for version, step in enumerate(MIGRATIONS[current:], start=current + 1):
        with transaction(db):
            step(db)
            db.execute(f"PRAGMA user_version = {version}")
