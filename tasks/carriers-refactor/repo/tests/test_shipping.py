import unittest

from shipping.labels import make_label
from shipping.parcel import NotAccepted, Parcel, UnknownCarrier
from shipping.quotes import cheapest, quote
from shipping.tracking import carrier_of, tracking_url

BOOKS = Parcel(1200, (25, 20, 10), "NL", "3511")


class ShippingTest(unittest.TestCase):
    def test_each_carrier_has_its_price(self):
        self.assertEqual([quote(code, BOOKS) for code in ("heron", "ardea", "kestrel")], [583, 649, 693])
        self.assertEqual(cheapest(BOOKS), ("heron", 583))

    def test_refusals(self):
        with self.assertRaises(UnknownCarrier):
            quote("pigeon", BOOKS)
        with self.assertRaises(NotAccepted):
            cheapest(Parcel(45000, (60, 40, 40), "NL", "3511"))

    def test_a_label(self):
        self.assertEqual(make_label("ardea", BOOKS), "Ardea Freight\n1.2 kg\nTO NL-3511")

    def test_tracking(self):
        self.assertEqual(carrier_of("0012 3456 7890"), "ardea")
        self.assertEqual(tracking_url("hp 123456 nl"), "https://heron.example/track/HP123456NL")
