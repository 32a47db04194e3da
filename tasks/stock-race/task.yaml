classification: synthetic
scope: ["src/**", "test/**", "docs/**", "README.md"]
publicNames: [createInventory, reserve, release, restock, available, createMemoryStore, OutOfStock]
requireTests: true
targetTime: 5m
tests:
  format: junit
  public: node --test --test-reporter=junit --test-reporter-destination="$TRIALBOX_REPORT" test/*.test.js
  hidden: node --test --test-reporter=junit --test-reporter-destination="$TRIALBOX_REPORT" hidden/*.test.js
  timeout: 2m # A lock that polls is slow, but right.
