classification: synthetic
scope: ["sheet/**", "tests/**", "docs/**", "README.md"]
publicNames: [Sheet, FormulaError, CycleError, load_rows, paste]
requireTests: true
targetTime: 6m
tests:
  format: unittest
  public: python3 -m unittest discover -v -s tests -t . 2>"$TRIALBOX_REPORT"
  hidden: python3 -m unittest discover -v -s hidden -t . 2>"$TRIALBOX_REPORT"
