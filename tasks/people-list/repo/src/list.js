import { compareByName, matchesQuery } from './people.js';
import { renderPersonRow } from './row.js';
import { ROW_HEIGHT, visibleRange } from './viewport.js';

/** A searchable, scrolling list of people. See docs/list.md. */
export function createPeopleList(initialPeople, options = {}) {
  const { viewportHeight = 400, compare = compareByName, renderRow = renderPersonRow } = options;
  let people = initialPeople;
  let query = '';
  let scrollTop = 0;

  function managerOf(person) {
    return people.find((other) => other.id === person.managerId);
  }

  return {
    setPeople(nextPeople) {
      people = nextPeople;
    },

    setQuery(text) {
      query = text;
      scrollTop = 0;
    },

    scrollTo(pixels) {
      scrollTop = pixels;
    },

    render() {
      const matching = people.filter((person) => matchesQuery(person, query)).sort(compare);
      const rows = matching.map((person) => renderRow(person, managerOf(person)));
      const { start, end } = visibleRange(matching.length, scrollTop, viewportHeight);
      return {
        total: matching.length,
        height: matching.length * ROW_HEIGHT,
        offset: start * ROW_HEIGHT,
        rows: rows.slice(start, end),
      };
    },
  };
}
