def normalise_email(typed):
    """The form in which addresses are compared, or None if there is no address."""
    return (typed or "").strip().lower() or None
