"""Activities, and the in-memory store that holds them."""

import datetime
from dataclasses import dataclass

KINDS = ("call", "email", "meeting")


@dataclass(frozen=True)
class Activity:
    id: str
    contact: str
    kind: str
    date: datetime.date
    minutes: int


class DuplicateActivity(Exception):
    """An activity with this id is already stored."""


class ActivityStore:
    def __init__(self):
        self._by_id = {}

    def add(self, activity):
        if activity.id in self._by_id:
            raise DuplicateActivity(activity.id)
        self._by_id[activity.id] = activity

    def replace(self, activity):
        """Overwrite the stored activity with the same id, or raise KeyError."""
        if activity.id not in self._by_id:
            raise KeyError(activity.id)
        self._by_id[activity.id] = activity

    def get(self, activity_id):
        """Return the activity with this id, or None."""
        return self._by_id.get(activity_id)

    def all(self):
        """Return every activity, oldest first."""
        return sorted(self._by_id.values(), key=lambda activity: (activity.date, activity.id))
