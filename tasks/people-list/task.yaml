classification: synthetic
scope: ["src/**", "test/**", "docs/**", "README.md"]
publicNames: [createPeopleList, renderPersonRow, visibleRange, compareByName, matchesQuery]
requireTests: true
targetTime: 120s
tests:
  format: junit
  public: node --test --test-reporter=junit --test-reporter-destination="$TRIALBOX_REPORT" test/*.test.js
  hidden: node --test --test-reporter=junit --test-reporter-destination="$TRIALBOX_REPORT" hidden/*.test.js
