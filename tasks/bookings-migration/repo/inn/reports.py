def arrivals(db, day):
    """The booking id and guest name of everyone who arrives on that day."""
    rows = db.execute("SELECT id, guest_name FROM bookings WHERE arrives_on = ? ORDER BY id", (day,))
    return [tuple(row) for row in rows]


def balance_due(db, booking_id):
    return db.execute(
        "SELECT price_cents - (SELECT coalesce(sum(cents), 0) FROM payments WHERE booking_id = bookings.id)"
        " FROM bookings WHERE id = ?",
        (booking_id,),
    ).fetchone()[0]
