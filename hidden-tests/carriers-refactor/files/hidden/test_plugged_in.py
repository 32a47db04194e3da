import importlib
import subprocess
import sys
import unittest
from types import SimpleNamespace

from shipping.labels import make_label
from shipping.parcel import NotAccepted, Parcel, UnknownCarrier
from shipping.quotes import cheapest, quote
from shipping.tracking import carrier_of, tracking_url

LETTER = Parcel(100, (10, 10, 1), "NL", "3511")
PIANO = Parcel(200000, (150, 130, 60), "BE", "8880", 900000)


def courier(code, cents, takes=lambda parcel: True):
    def price(parcel):
        assert takes(parcel), "a refused parcel was priced"
        return cents

    return SimpleNamespace(
        code=code,
        name="By Bike",
        accepts=takes,
        price=price,
        label_lines=lambda parcel: ["RING TWICE"],
        owns=lambda number: number in ("BK1", "1234567890"),
        tracking_url=lambda number: "https://bike.example/" + number,
    )


class PluggedInTest(unittest.TestCase):
    def setUp(self):
        self.carriers = importlib.import_module("shipping.carriers")

    def plug_in(self, carrier):
        self.carriers.register_carrier(carrier)
        self.addCleanup(self.carriers.unregister_carrier, carrier.code)

    def test_a_new_carrier_works_everywhere_by_its_own_rules(self):
        self.plug_in(courier("bike", 250))
        self.assertEqual((quote("bike", PIANO), cheapest(PIANO), cheapest(LETTER)), (250, ("bike", 250), ("bike", 250)))
        self.assertEqual(make_label("bike", PIANO), "By Bike\nRING TWICE\nTO BE-8880")
        self.assertEqual((carrier_of("bk 1"), tracking_url("bk 1")), ("bike", "https://bike.example/BK1"))

    def test_a_new_carrier_may_refuse_a_parcel(self):
        self.plug_in(courier("bike", 1, takes=lambda parcel: False))
        self.assertRaises(NotAccepted, quote, "bike", LETTER)
        self.assertRaises(NotAccepted, make_label, "bike", LETTER)
        self.assertEqual(cheapest(LETTER), ("heron", 484))

    def test_the_earlier_carrier_wins(self):
        self.plug_in(courier("bike", 484))
        self.assertEqual((cheapest(LETTER), carrier_of("1234567890")), (("heron", 484), "ardea"))

    def test_our_own_carriers_are_objects_of_the_same_kind(self):
        heron = self.carriers.get_carrier("heron")
        self.assertEqual((heron.code, heron.name, heron.price(LETTER)), ("heron", "Heron Post", 484))
        self.assertEqual((bool(heron.accepts(PIANO)), heron.label_lines(LETTER)), (False, ["100 g"]))
        self.assertTrue(heron.owns("HP000111BE"))
        self.assertEqual(heron.tracking_url("HP000111BE"), tracking_url("HP000111BE"))

    def test_a_replaced_carrier_keeps_its_place_and_none_of_its_rules(self):
        for code in ("heron", "kestrel", "ardea"):
            self.addCleanup(self.carriers.register_carrier, self.carriers.get_carrier(code))
            self.carriers.register_carrier(courier(code, 7))
            self.assertEqual((quote(code, PIANO), make_label(code, PIANO)), (7, "By Bike\nRING TWICE\nTO BE-8880"))
        self.assertEqual((cheapest(PIANO), carrier_of("BK1")), (("kestrel", 7), "kestrel"))
        self.assertRaises(UnknownCarrier, carrier_of, "HP000111BE")

    def test_a_removed_carrier_is_unknown(self):
        self.carriers.register_carrier(courier("bike", 1))
        self.assertEqual(cheapest(LETTER)[0], "bike")
        self.carriers.unregister_carrier("bike")
        self.assertEqual(cheapest(LETTER)[0], "heron")
        self.assertRaises(UnknownCarrier, self.carriers.get_carrier, "bike")
        self.assertRaises(UnknownCarrier, self.carriers.unregister_carrier, "bike")

    def test_our_own_carriers_are_there_whatever_is_imported_first(self):
        for script in (
            "from shipping.carriers import get_carrier; get_carrier('ardea')",
            "from shipping.tracking import carrier_of; carrier_of('1234567890')",
        ):
            done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
            self.assertEqual(done.returncode, 0, done.stderr)
