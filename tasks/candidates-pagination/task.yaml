classification: synthetic
scope: ["src/**", "test/**", "docs/**", "README.md"]
publicNames: [listCandidates, toSummary, handleRequest, topCandidates, mailingList]
requireTests: true
targetTime: 90s
tests:
  format: junit
  public: node --test --test-reporter=junit --test-reporter-destination="$TRIALBOX_REPORT" test/*.test.js
  hidden: node --test --test-reporter=junit --test-reporter-destination="$TRIALBOX_REPORT" hidden/*.test.js
  lint: node scripts/lint.js
