from shipping.quotes import quote

NAMES = {"heron": "Heron Post", "ardea": "Ardea Freight", "kestrel": "Kestrel Couriers"}


def make_label(carrier, parcel):
    quote(carrier, parcel)  # Raises if there is no such carrier, or it refuses the parcel.
    lines = [NAMES[carrier]]
    if carrier == "heron":
        lines.append(f"{parcel.grams} g")
    else:
        lines.append(f"{parcel.grams / 1000:.1f} kg")
    if parcel.abroad and (carrier == "ardea" or parcel.value_cents > 0):
        lines.append(f"CUSTOMS {parcel.value_cents // 100} EUR")
    if carrier != "heron" and parcel.grams >= 23000:
        lines.insert(1 if carrier == "kestrel" else len(lines), "HEAVY")
    lines.append(f"TO {parcel.country}-{parcel.postcode}")
    return "\n".join(lines)
