classification: synthetic
scope: ["src/**", "test/**", "docs/**", "README.md"]
publicNames: [createDesk, handleRequest, receiveMail, openTicket, addComment, searchTickets, workload, minutesByCustomer]
requireTests: true
targetTime: 6m
tests:
  format: junit
  public: node --test --test-reporter=junit --test-reporter-destination="$TRIALBOX_REPORT" test/*.test.js
  hidden: node --test --test-reporter=junit --test-reporter-destination="$TRIALBOX_REPORT" hidden/*.test.js
