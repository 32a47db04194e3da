import re

from shipping.parcel import UnknownCarrier


def _tidy(number):
    return number.replace(" ", "").upper()


def carrier_of(number):
    number = _tidy(number)
    if re.fullmatch(r"77\d{8}", number):
        return "kestrel"
    if re.fullmatch(r"HP\d{6}[A-Z]{2}", number):
        return "heron"
    if re.fullmatch(r"\d{10,12}", number):
        return "ardea"
    raise UnknownCarrier(number)


def tracking_url(number):
    carrier = carrier_of(number)
    number = _tidy(number)
    if carrier == "heron":
        return f"https://heron.example/track/{number}"
    if carrier == "ardea":
        return f"https://ardea.example/t?id={number.zfill(12)}"
    return f"https://kestrel.example/{number[2:]}"
