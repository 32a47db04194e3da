classification: synthetic
scope: ["drive/**", "tests/**", "docs/**", "README.md"]
publicNames: [Drive, Forbidden, NotFound, handle, export_zip]
requireTests: true
targetTime: 5m
tests:
  format: unittest
  public: python3 -m unittest discover -v -s tests -t . 2>"$TRIALBOX_REPORT"
  hidden: python3 -m unittest discover -v -s hidden -t . 2>"$TRIALBOX_REPORT"
