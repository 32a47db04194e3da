def create_bookings(db):
    db.execute(
        """CREATE TABLE bookings (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            guest_name TEXT NOT NULL,
            guest_email TEXT,
            booked_on TEXT NOT NULL,
            arrives_on TEXT NOT NULL,
            nights INTEGER NOT NULL DEFAULT 1 CHECK (nights > 0),
            price_cents INTEGER NOT NULL
        )"""
    )


def add_payments(db):
    db.execute(
        """CREATE TABLE payments (
            id INTEGER PRIMARY KEY,
            booking_id INTEGER NOT NULL REFERENCES bookings (id) ON DELETE CASCADE,
            cents INTEGER NOT NULL
        )"""
    )
    db.execute("CREATE INDEX bookings_by_arrival ON bookings (arrives_on)")


MIGRATIONS = [create_bookings, add_payments]
