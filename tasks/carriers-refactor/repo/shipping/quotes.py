import math

from shipping.parcel import NotAccepted, UnknownCarrier

ISLANDS = ("179", "888", "889", "916")


def quote(carrier, parcel):
    if carrier not in ("heron", "ardea", "kestrel"):
        raise UnknownCarrier(carrier)
    grams = parcel.grams
    if carrier == "ardea":
        grams = max(grams, parcel.volume_cm3 // 5)
    if grams > (20000 if carrier == "heron" else 30000):
        raise NotAccepted(f"{carrier} does not take this parcel")
    if carrier == "kestrel":
        grams = max(grams, parcel.volume_cm3 // 5)
        if parcel.abroad or max(parcel.size_cm) >= 120:
            raise NotAccepted(f"{carrier} does not take this parcel")
    elif max(parcel.size_cm) > 120:
        raise NotAccepted(f"{carrier} does not take this parcel")

    island = not parcel.abroad and parcel.postcode.startswith(ISLANDS)
    if carrier == "heron":
        cents = 395 + 45 * math.ceil(grams / 500)
        if parcel.abroad:
            cents *= 2
        if island:
            cents += 300
        cents += round(cents / 10)
    elif carrier == "ardea":
        cents = 450 + 70 * math.ceil(grams / 1000)
        if parcel.abroad:
            cents += 625
        cents += (cents + 5) // 10
        if island:
            cents += 300
    else:
        cents = 520 + 55 * (grams // 1000 + 1)
        if island:
            cents += 300
        cents += cents // 10

    if parcel.value_cents > 10000 and carrier != "kestrel":
        insured = parcel.value_cents - 10000 if carrier == "ardea" else parcel.value_cents
        cents += insured // 100
    return cents


def cheapest(parcel):
    """The code and price of the cheapest carrier that takes the parcel."""
    best = None
    for carrier in ("kestrel", "heron", "ardea"):
        try:
            cents = quote(carrier, parcel)
        except NotAccepted:
            continue
        if best is None or cents < best[1]:
            best = (carrier, cents)
    if best is None:
        raise NotAccepted("no carrier takes this parcel")
    return best
