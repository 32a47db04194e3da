const valueAt = (values, path) => path.split('.').reduce((value, key) => value?.[key], values);

/** Fills in each {{path}}. A line with a missing value is left out. */
function compile(source) {
  const lines = source.split('\n').map((line) => line.split(/\{\{([\w.]+)\}\}/));
  return (values) =>
    lines
      .map((parts) => parts.map((part, index) => (index % 2 ? valueAt(values, part) : part)))
      .filter((parts) => parts.every((part) => part !== undefined && part !== null))
      .map((parts) => parts.join(''))
      .join('\n');
}

export function createTemplates(loadTemplate) {
  const cache = new Map();
  return {
    render(name, values) {
      // TODO: nothing ever clears this cache.
      if (!cache.has(name)) cache.set(name, compile(loadTemplate(name)));
      return cache.get(name)(values);
    },
  };
}
