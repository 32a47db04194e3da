const TEAMS = ['Design', 'Finance', 'Sales', 'Support'];

/** Made-up people in name order. Every tenth one manages the next nine. */
export function samplePeople(count) {
  return Array.from({ length: count }, (_, index) => ({
    id: index + 1,
    name: `Sample Person ${String(index + 1).padStart(5, '0')}`,
    team: TEAMS[index % TEAMS.length],
    managerId: index % 10 === 0 ? null : index - (index % 10) + 1,
  }));
}
