import { escapeRegExp } from './text.js';

export const MASK = '[secret]';
/** Shorter keys are placeholders such as "local", and masking them would garble ordinary text. */
const SHORTEST_SECRET = 8;

/** A secret as it is, in JSON, in a URL, and as the bytes that a stream is read in. */
function formsOf(secret: string): string[] {
  const json = JSON.stringify(secret).slice(1, -1);
  const inUrl = new URLSearchParams({ '': secret }).toString().slice(1);
  return [secret, json, json.replaceAll('/', '\\/'), inUrl, Buffer.from(secret).toString('latin1')];
}

/** Masks known secrets in text, and in streams whose chunks may split them. */
export class SecretMask {
  private readonly forms: string[];
  private readonly pattern: RegExp | null;

  constructor(secrets: readonly (string | undefined)[], shortest: number = SHORTEST_SECRET) {
    const long = secrets.filter((secret): secret is string => secret !== undefined && secret.length >= shortest);
    this.forms = [...new Set(long.flatMap(formsOf))];
    this.forms.sort((a, b) => b.length - a.length);
    this.pattern = this.forms.length === 0 ? null : new RegExp(this.forms.map(escapeRegExp).join('|'), 'g');
  }

  text(text: string): string {
    return this.pattern === null ? text : text.replace(this.pattern, MASK);
  }

  /** Returns a function that takes each chunk, and null at the end. Bytes that are not UTF-8 pass unchanged. */
  stream(): (chunk: Buffer | null) => Buffer {
    let held = '';
    return (chunk) => {
      if (this.pattern === null) return chunk ?? Buffer.alloc(0);
      const text = this.text(held + (chunk?.toString('latin1') ?? ''));
      const cut = chunk === null ? text.length : this.startOfPartialSecret(text);
      held = text.slice(cut);
      return Buffer.from(text.slice(0, cut), 'latin1');
    };
  }

  private startOfPartialSecret(text: string): number {
    let at = Math.max(0, text.length - (this.forms[0]?.length ?? 0));
    while (at < text.length && !this.forms.some((form) => form.startsWith(text.slice(at)))) at++;
    return at;
  }
}
