export const SOURCE = /\.[cm]?[jt]sx?$/;

/** `source` with `code` after it. That is put on one line, so that one comment covers it where a runner checks types. */
export const withCode = (source: string, code: string): string =>
  `${source}\n// @ts-ignore\n;${code.replace(/\n */g, ' ')}\n`;
