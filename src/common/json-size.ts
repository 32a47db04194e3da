// A few megabytes of brackets or commas parse into gigabytes, so JSON from outside is measured first.

export interface JsonLimits {
  depth: number;
  values: number;
}

/** A record or a report that trialbox wrote. A run of 100,000 trials has 600,000 values. */
export const DOCUMENT_JSON: JsonLimits = { depth: 100, values: 1_000_000 };
/** A log, or anything else. It may quote any JSON that Node can write. */
export const ANY_JSON: JsonLimits = { depth: 10_000, values: 8_000_000 };

const [QUOTE, BACKSLASH, COMMA, NEWLINE] = [0x22, 0x5c, 0x2c, 0x0a];
const opens = (code: number): boolean => code === 0x5b || code === 0x7b;
const closes = (code: number): boolean => code === 0x5d || code === 0x7d;

/** Which limit the text passes, or null. In JSON Lines each line starts afresh, since a crash may have cut one short. */
export function excessIn(text: string, limits: JsonLimits, isLines: boolean = false): string | null {
  let [depth, values, isInString] = [0, 0, false];
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (isLines && code === NEWLINE) [depth, isInString] = [0, false];
    else if (code === QUOTE) isInString = !isInString;
    else if (isInString) at += Number(code === BACKSLASH && text.charCodeAt(at + 1) !== NEWLINE);
    else if (closes(code)) depth = Math.max(0, depth - 1);
    else if (opens(code) && ++depth > limits.depth) return `nests more than ${limits.depth} levels deep`;
    else if ((opens(code) || code === COMMA) && ++values > limits.values)
      return `holds more than ${limits.values.toLocaleString('en-US')} values`;
  }
  return null;
}
