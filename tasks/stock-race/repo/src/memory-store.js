export function createMemoryStore(entries = {}) {
  const values = new Map(Object.entries(entries).map(([key, value]) => [key, JSON.stringify(value)]));
  return {
    async get(key) {
      return values.has(key) ? JSON.parse(values.get(key)) : undefined;
    },
    async put(key, value) {
      values.set(key, JSON.stringify(value));
    },
    async delete(key) {
      values.delete(key);
    },
  };
}
