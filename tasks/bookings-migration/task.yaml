classification: synthetic
scope: ["inn/**", "tests/**", "docs/**", "README.md"]
publicNames: [connect, migrate, add_booking, get_booking, cancel_booking, add_payment, arrivals, balance_due]
requireTests: true
targetTime: 6m
tests:
  format: unittest
  public: python3 -m unittest discover -v -s tests -t . 2>"$TRIALBOX_REPORT"
  hidden: python3 -m unittest discover -v -s hidden -t . 2>"$TRIALBOX_REPORT"
