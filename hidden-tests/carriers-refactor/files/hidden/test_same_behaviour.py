"""The tariffs as they were before the refactor, held against parcels on each side of every limit."""
import itertools
import unittest

from shipping.labels import make_label
from shipping.parcel import NotAccepted, Parcel, UnknownCarrier
from shipping.quotes import cheapest, quote
from shipping.tracking import carrier_of, tracking_url

PARCELS = [
    Parcel(grams, size, *place, value)
    for grams, size, place, value in itertools.product(
        (1, 500, 501, 1000, 1001, 2000, 3000, 7400, 20000, 20001, 22999, 23000, 30000, 30001),
        ((10, 10, 5), (40, 30, 25), (60, 50, 50), (60, 51, 50), (5, 119, 5), (5, 120, 5), (5, 5, 121)),
        (("NL", "3511"), ("NL", "8881"), ("NL", "1791"), ("BE", "8880")),
        (0, 10000, 10001, 25099),
    )
]


def old_prices(p):
    """By carrier, in the order that wins a tie."""
    bulk, side = max(p.grams, p.volume_cm3 // 5), max(p.size_cm)
    island = 300 if (p.country, p.postcode) in (("NL", "8881"), ("NL", "1791")) else 0
    prices = {}
    if p.grams <= 30000 and side < 120 and not p.abroad:
        prices["kestrel"] = (575 + 55 * (bulk // 1000) + island) * 11 // 10
    if p.grams <= 20000 and side <= 120:
        net = (395 - 45 * (-p.grams // 500)) * (2 if p.abroad else 1) + island
        prices["heron"] = net + round(net / 10) + (p.value_cents // 100 if p.value_cents > 10000 else 0)
    if bulk <= 30000 and side <= 120:
        net = 450 - 70 * (-bulk // 1000) + (625 if p.abroad else 0)
        prices["ardea"] = (net * 11 + 5) // 10 + island + max(0, p.value_cents - 10000) // 100
    return prices


def old_label(code, p):
    kilos, customs = "%.1f kg" % (p.grams / 1000), p.abroad and "CUSTOMS %d EUR" % (p.value_cents // 100)
    heavy = p.grams >= 23000 and "HEAVY"
    lines = {
        "heron": ["Heron Post", "%d g" % p.grams, p.value_cents and customs],
        "ardea": ["Ardea Freight", kilos, customs, heavy],
        "kestrel": ["Kestrel Couriers", heavy, kilos],
    }[code]
    return "\n".join([*filter(None, lines), "TO %s-%s" % (p.country, p.postcode)])


def result_of(function, *arguments):
    try:
        return function(*arguments)
    except (NotAccepted, UnknownCarrier) as error:
        return type(error), str(error)


class SameBehaviourTest(unittest.TestCase):
    def check_carrier(self, code):
        refusal = (NotAccepted, code + " does not take this parcel")
        for parcel in PARCELS:
            price = old_prices(parcel).get(code)
            self.assertEqual(result_of(quote, code, parcel), price or refusal, parcel)
            self.assertEqual(result_of(make_label, code, parcel), old_label(code, parcel) if price else refusal, parcel)

    def test_heron_is_unchanged(self):
        self.check_carrier("heron")

    def test_ardea_is_unchanged(self):
        self.check_carrier("ardea")

    def test_kestrel_is_unchanged(self):
        self.check_carrier("kestrel")

    def test_the_cheapest_is_unchanged(self):
        # With insurance, some of these cost the same with two carriers.
        sizes, values = ((10, 10, 5), (40, 30, 25)), range(10000, 60000, 100)
        ties = [Parcel(400, size, "NL", "3511", value) for size in sizes for value in values]
        for parcel in PARCELS + ties:
            nobody = (NotAccepted, "no carrier takes this parcel")
            expected = min(old_prices(parcel).items(), key=lambda offer: offer[1], default=nobody)
            self.assertEqual(result_of(cheapest, parcel), expected, parcel)

    def test_tracking_is_unchanged(self):
        for number, code, url in (
            ("77 1234 5678", "kestrel", "https://kestrel.example/12345678"),
            ("77123456789", "ardea", "https://ardea.example/t?id=077123456789"),
            ("1234567890", "ardea", "https://ardea.example/t?id=001234567890"),
            ("hp000111 be", "heron", "https://heron.example/track/HP000111BE"),
        ):
            self.assertEqual((carrier_of(number), tracking_url(number)), (code, url))
        self.assertEqual(result_of(tracking_url, "hp 1"), (UnknownCarrier, "HP1"))
        self.assertEqual(result_of(make_label, "dove", PARCELS[0]), (UnknownCarrier, "dove"))
