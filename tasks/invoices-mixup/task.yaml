classification: synthetic
scope: ["src/**", "test/**", "docs/**", "README.md"]
publicNames: [createBilling, renderInvoice, composeMail, settingsFor, createTemplates]
requireTests: true
targetTime: 4m
tests:
  format: junit
  public: node --test --test-reporter=junit --test-reporter-destination="$TRIALBOX_REPORT" test/*.test.js
  hidden: node --test --test-reporter=junit --test-reporter-destination="$TRIALBOX_REPORT" hidden/*.test.js
