"""Reports on stored activities."""

from collections import Counter


def minutes_by_contact(store, kind=None):
    """Return (contact, minutes) pairs, with the most time first."""
    totals = Counter()
    for activity in store.all():
        if kind is None or activity.kind == kind:
            totals[activity.contact] += activity.minutes
    return sorted(totals.items(), key=lambda pair: (-pair[1], pair[0]))
