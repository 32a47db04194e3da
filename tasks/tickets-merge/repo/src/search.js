const wordsIn = (text) => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];

export function indexText(desk, ticket, text) {
  for (const word of wordsIn(text)) {
    if (!desk.ticketsByWord.has(word)) desk.ticketsByWord.set(word, new Set());
    desk.ticketsByWord.get(word).add(ticket.id);
  }
}

export function searchTickets(desk, word) {
  return [...(desk.ticketsByWord.get(word.toLowerCase()) ?? [])].sort((a, b) => a - b);
}
