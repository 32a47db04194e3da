classification: synthetic
scope: ["shipping/**", "tests/**", "docs/**", "README.md"]
publicNames: [quote, cheapest, make_label, tracking_url, carrier_of, Parcel, NotAccepted, UnknownCarrier]
requireTests: true
targetTime: 6m
tests:
  format: unittest
  public: python3 -m unittest discover -v -s tests -t . 2>"$TRIALBOX_REPORT"
  hidden: python3 -m unittest discover -v -s hidden -t . 2>"$TRIALBOX_REPORT"
