// $NAME, ${NAME} and $$ in the values of `env`.
export type Variables = Record<string, string>;

const REFERENCE = /\$(?:\$|\{([A-Za-z_]\w*)\}|([A-Za-z_]\w*))/g;

export function namesIn(text: string): string[] {
  return [...text.matchAll(REFERENCE)].flatMap(([, braced, bare]) => braced ?? bare ?? []);
}

export function expand(text: string, known: Variables): string {
  return text.replace(REFERENCE, (_, braced?: string, bare?: string) => {
    const name = braced ?? bare;
    if (name === undefined) return '$';
    return Object.hasOwn(known, name) ? (known[name] ?? '') : '';
  });
}

/** `base` with `added` on top. Each added value may use all that came before it. */
export function extend(base: Variables, added: Variables = {}): Variables {
  const all = { ...base };
  for (const [name, value] of Object.entries(added)) all[name] = expand(value, all);
  return all;
}
