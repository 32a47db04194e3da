from dataclasses import dataclass

HOME = "NL"


class UnknownCarrier(LookupError):
    pass


class NotAccepted(ValueError):
    pass


@dataclass(frozen=True)
class Parcel:
    grams: int
    size_cm: tuple
    country: str
    postcode: str
    value_cents: int = 0

    @property
    def abroad(self):
        return self.country != HOME

    @property
    def volume_cm3(self):
        length, width, height = self.size_cm
        return length * width * height
