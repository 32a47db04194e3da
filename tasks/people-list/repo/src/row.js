const ENTITIES = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

function escapeHtml(text) {
  return text.replace(/[&<>"]/g, (character) => ENTITIES[character]);
}

export function renderPersonRow(person, manager) {
  const cells = [person.name, person.team, manager?.name ?? ''].map((text) => `<td>${escapeHtml(text)}</td>`);
  return `<tr data-id="${person.id}">${cells.join('')}</tr>`;
}
