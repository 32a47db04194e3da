/** The folders above a relative path, outermost first: "a/b/c" gives "a" and "a/b". */
export const parentsOf = (file: string): string[] => [...file.matchAll(/\//g)].map(({ index }) => file.slice(0, index));
