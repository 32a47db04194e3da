const IMPORTS = /^import\s*(?:\([^)]*\)|.*)/gm;

/** What a Go file imports from outside the standard library, where no path starts with a host's name. */
export const hostedImportsIn = (text: string): string[] =>
  (text.replace(/\/\/.*/g, '').match(IMPORTS) ?? []).join().match(/(?<=")[\w-]+\.[\w./~-]+(?=")/g) ?? [];
