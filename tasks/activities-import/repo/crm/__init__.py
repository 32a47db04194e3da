"""Activity tracking for a small sales team."""
