def add_booking(db, name, email, booked_on, arrives_on, nights, price_cents):
    """Returns the new booking's id. A booking that the database refuses changes nothing."""
    return db.execute(
        "INSERT INTO bookings (guest_name, guest_email, booked_on, arrives_on, nights, price_cents)"
        " VALUES (?, ?, ?, ?, ?, ?)",
        (name, email, booked_on, arrives_on, nights, price_cents),
    ).lastrowid


def get_booking(db, booking_id):
    row = db.execute(
        "SELECT id, guest_name, guest_email, arrives_on, nights, price_cents FROM bookings WHERE id = ?",
        (booking_id,),
    ).fetchone()
    return dict(row) if row else None


def cancel_booking(db, booking_id):
    db.execute("DELETE FROM bookings WHERE id = ?", (booking_id,))


def add_payment(db, booking_id, cents):
    db.execute("INSERT INTO payments (booking_id, cents) VALUES (?, ?)", (booking_id, cents))
