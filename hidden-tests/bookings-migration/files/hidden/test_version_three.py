import os
import sqlite3
import tempfile
import unittest
from contextlib import closing

from inn.bookings import add_booking, add_payment, cancel_booking, get_booking
from inn.db import connect, migrate
from inn.reports import arrivals, balance_due

VERSION_1 = """
CREATE TABLE bookings (
    id INTEGER PRIMARY KEY AUTOINCREMENT, guest_name TEXT NOT NULL, guest_email TEXT, booked_on TEXT NOT NULL,
    arrives_on TEXT NOT NULL, nights INTEGER NOT NULL DEFAULT 1 CHECK (nights > 0), price_cents INTEGER NOT NULL);
INSERT INTO bookings VALUES
    (2, 'E. Marsh', 'Eli@Example.org', '2022-01-05', '2022-02-01', 1, 9000),
    (3, 'Eli Marsh', ' eli@example.org\t', '2023-06-01', '2023-07-01', 3, 27000),
    (5, 'Ely March', 'eli@example.org', '2021-11-20', '2021-12-24', 2, 18000),
    (6, 'Sam Reed', NULL, '2023-07-01', '2023-07-01', 1, 8000),
    (7, 'Sam Reed', '', '2023-08-01', '2023-08-01', 1, 8000),
    (8, 'Sam Reed', '  ', '2023-09-01', '2023-09-01', 1, 8000),
    (11, 'A. Lund', 'ÅSA@example.org', '2023-10-01', '2023-11-01', 1, 7000),
    (12, 'Åsa O''Lund', 'åsa@example.org', '2023-10-01', '2023-12-01', 4, 28000),
    (40, 'Cancelled', 'gone@example.org', '2023-10-02', '2023-12-02', 1, 7000);
DELETE FROM bookings WHERE id = 40;
PRAGMA user_version = 1;
"""
VERSION_2 = VERSION_1 + """
CREATE TABLE payments (id INTEGER PRIMARY KEY,
    booking_id INTEGER NOT NULL REFERENCES bookings (id) ON DELETE CASCADE, cents INTEGER NOT NULL);
CREATE INDEX bookings_by_arrival ON bookings (arrives_on);
INSERT INTO payments VALUES (4, 3, 7000), (9, 3, 5000), (10, 12, 28000);
PRAGMA user_version = 2;
"""
STAY = ("2024-01-01", "2024-02-01", 1, 5000)


def rows(db, query):
    return [tuple(row) for row in db.execute(query)]


class VersionThreeTest(unittest.TestCase):
    def old_file(self, script):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.path = os.path.join(folder.name, "inn.db")
        with closing(sqlite3.connect(self.path)) as old:
            old.executescript(f"BEGIN; {script} COMMIT;")
        db = connect(self.path)
        self.addCleanup(db.close)
        return db

    def migrated(self, script=VERSION_2):
        db = self.old_file(script)
        migrate(db)
        self.assertEqual(rows(db, "PRAGMA user_version"), [(3,)])
        return db

    def test_bookings_are_grouped_into_guests(self):
        for script in (VERSION_1, VERSION_2):
            db = self.migrated(script)
            guests = {guest: (name, email, []) for guest, name, email in rows(db, "SELECT id, name, email FROM guests")}
            for booking, guest in rows(db, "SELECT id, guest_id FROM bookings ORDER BY id"):
                guests[guest][2].append(booking)
            expected = [("Eli Marsh", "eli@example.org", [2, 3, 5]), ("Åsa O'Lund", "åsa@example.org", [11, 12])]
            self.assertCountEqual(guests.values(), expected + [("Sam Reed", None, [booking]) for booking in (6, 7, 8)])

    def test_payments_and_the_rest_of_each_booking_survive(self):
        queries = ("SELECT * FROM payments", "SELECT id, booked_on, arrives_on, nights, price_cents FROM bookings")
        old, db = self.old_file(VERSION_2), self.migrated()
        for query in queries:
            self.assertCountEqual(rows(db, query), rows(old, query))
        self.assertEqual(balance_due(db, 3), 15000)

    def test_the_number_of_a_cancelled_booking_is_not_used_again(self):
        for script in (VERSION_2, VERSION_2 + "DELETE FROM payments; DELETE FROM bookings;"):
            self.assertGreater(add_booking(self.migrated(script), "Ivy Stone", None, *STAY), 40)

    def test_the_columns_and_the_index_are_as_described(self):
        db = self.migrated()
        required = dict(rows(db, "SELECT name, [notnull] FROM pragma_table_info('bookings') WHERE name != 'id'"))
        self.assertEqual(required, dict.fromkeys(["guest_id", "booked_on", "arrives_on", "nights", "price_cents"], 1))
        self.assertEqual(rows(db, "SELECT name FROM pragma_index_info('bookings_by_arrival')"), [("arrives_on",)])
        db.execute("INSERT INTO bookings (guest_id, booked_on, arrives_on, price_cents) SELECT min(id), '', '', 1 FROM guests")
        self.assertEqual(rows(db, "SELECT nights FROM bookings WHERE price_cents = 1"), [(1,)])

    def test_old_and_new_constraints_are_enforced(self):
        db = self.migrated()
        for statement in (
            "UPDATE bookings SET nights = 0",
            "UPDATE bookings SET guest_id = 999",
            "UPDATE guests SET name = NULL",
            "UPDATE guests SET email = 'same@example.org'",
            "UPDATE payments SET booking_id = 999",
        ):
            with self.assertRaises(sqlite3.IntegrityError, msg=statement):
                db.execute(statement)
        add_payment(db, 2, 100)
        cancel_booking(db, 3)
        self.assertCountEqual(rows(db, "SELECT booking_id FROM payments"), [(2,), (12,)])

    def test_a_power_cut_at_any_statement_leaves_a_whole_version(self):
        db = self.old_file(VERSION_2)
        committed = set()

        def look(_statement=None):
            with closing(sqlite3.connect(self.path, timeout=0)) as other:
                try:
                    committed.add((rows(other, "PRAGMA user_version")[0][0], tuple(other.iterdump())))
                except sqlite3.OperationalError:
                    pass  # The file is locked, so a transaction is open.

        look()
        db.set_trace_callback(look)
        migrate(db)
        look()
        self.assertEqual(sorted(version for version, _ in committed), [2, 3])

    def test_the_app_reads_and_reuses_guests(self):
        db = self.migrated()
        add_booking(db, "Eli Marsh-Roe", " ELI@example.org", *STAY)
        walk_ins = [add_booking(db, "Sam Reed", email, *STAY) for email in ("", "", None)]
        self.assertEqual(rows(db, "SELECT count(*) FROM guests"), [(8,)])
        self.assertIsNone(get_booking(db, walk_ins[0])["guest_email"])
        self.assertEqual(arrivals(db, "2023-07-01"), [(3, "Eli Marsh-Roe"), (6, "Sam Reed")])
        guest = {"guest_name": "Eli Marsh-Roe", "guest_email": "eli@example.org"}
        self.assertEqual(get_booking(db, 5), {"id": 5, **guest, "arrives_on": "2021-12-24", "nights": 2, "price_cents": 18000})

    def test_a_refused_booking_changes_no_guest(self):
        db = self.migrated()
        before = rows(db, "SELECT * FROM guests")
        for email in ("eli@example.org", "new@example.org"):
            with self.assertRaises(sqlite3.IntegrityError):
                add_booking(db, "No Nights", email, "2024-01-01", "2024-02-01", 0, 5000)
        self.assertEqual(rows(db, "SELECT * FROM guests"), before)
