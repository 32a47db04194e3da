import unittest

from inn.bookings import add_booking, add_payment, cancel_booking, get_booking
from inn.db import connect, migrate
from inn.reports import arrivals, balance_due


class BookingsTest(unittest.TestCase):
    def setUp(self):
        self.db = connect(":memory:")
        self.addCleanup(self.db.close)
        migrate(self.db)
        self.booking = add_booking(self.db, "Ada Quill", "ada@example.com", "2024-03-01", "2024-05-10", 2, 18000)

    def test_a_booking_can_be_read_back(self):
        booking = get_booking(self.db, self.booking)
        self.assertEqual((booking["guest_name"], booking["guest_email"]), ("Ada Quill", "ada@example.com"))

    def test_payments_lower_the_balance(self):
        add_payment(self.db, self.booking, 5000)
        self.assertEqual(balance_due(self.db, self.booking), 13000)

    def test_a_cancelled_booking_does_not_arrive(self):
        self.assertEqual(arrivals(self.db, "2024-05-10"), [(self.booking, "Ada Quill")])
        cancel_booking(self.db, self.booking)
        self.assertEqual(arrivals(self.db, "2024-05-10"), [])

    def test_migrating_again_changes_nothing(self):
        before = list(self.db.iterdump())
        migrate(self.db)
        self.assertEqual(list(self.db.iterdump()), before)
