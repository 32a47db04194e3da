export class DeskError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export function createDesk() {
  return {
    tickets: new Map(),
    comments: [],
    watchers: [],
    links: [],
    timeEntries: [],
    ticketsByWord: new Map(),
    outbox: [],
  };
}
