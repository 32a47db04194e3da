const collator = new Intl.Collator('en');

export function compareByName(a, b) {
  return collator.compare(a.name, b.name) || a.id - b.id;
}

export function matchesQuery(person, query) {
  const text = query.trim().toLowerCase();
  return person.name.toLowerCase().includes(text) || person.team.toLowerCase().includes(text);
}
