classification: synthetic
scope: ["src/**", "test/**", "docs/**", "README.md"]
publicNames: [exportOrders, orderTotal, isBillable, formatAmount, formatDate, salesSummary]
requireTests: true
targetTime: 30s
tests:
  format: junit
  public: node --test --test-reporter=junit --test-reporter-destination="$TRIALBOX_REPORT" test/*.test.js
  hidden: node --test --test-reporter=junit --test-reporter-destination="$TRIALBOX_REPORT" hidden/*.test.js
