classification: synthetic
scope: ["crm/**", "tests/**", "docs/**", "README.md"]
publicNames: [import_activities, parse_row, ImportResult, RowError, ActivityStore, minutes_by_contact]
requireTests: true
targetTime: 120s
tests:
  format: unittest
  public: python3 -m unittest discover -v -s tests -t . 2>"$TRIALBOX_REPORT"
  hidden: python3 -m unittest discover -v -s hidden -t . 2>"$TRIALBOX_REPORT"
