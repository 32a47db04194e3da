/** `source` with `code` after its tests, and before the statement that may run them. */
export function withCode(source: string, code: string): string {
  const main = /^if __name__ ==/m.exec(source)?.index ?? source.length;
  return `${source.slice(0, main)}\n${code}\n\n${source.slice(main)}`;
}
