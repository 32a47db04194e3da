import { findPasswords } from './passwords.js';
import { escapeRegExp } from './text.js';
import { type SecretSpan, findShapes, settledLength } from './token-shapes.js';

export const MASK = '[secret]';
/** Shorter keys are placeholders such as "local", and masking them would garble ordinary text. */
const SHORTEST_SECRET = 8;
/** How much of the text before a token can tell that it is one. */
const CONTEXT = 192;

export interface FoundSecret {
  kind: string;
  /** From 1. */
  line: number;
}

/** A secret as it is, in JSON, in a URL, and as the bytes that a stream is read in. */
function formsOf(secret: string): string[] {
  const json = JSON.stringify(secret).slice(1, -1);
  const inUrl = new URLSearchParams({ '': secret }).toString().slice(1);
  return [secret, json, json.replaceAll('/', '\\/'), inUrl, Buffer.from(secret).toString('latin1')];
}

/** The text from `from` to `to`, with the mask in place of each span. */
function cover(text: string, spans: readonly SecretSpan[], from: number = 0, to: number = text.length): string {
  let [result, at] = ['', from];
  for (const { start, end } of spans) {
    if (end <= from || start >= to) continue;
    result += text.slice(at, Math.max(at, start)) + MASK;
    at = end;
  }
  return result + text.slice(at, to);
}

const SEARCHES = { tokens: findShapes, passwords: findPasswords };
/** What is masked beside the known secrets. */
type Search = keyof typeof SEARCHES;

interface MaskOptions {
  /** A known secret that is shorter than this is not masked. */
  shortest?: number;
  searches?: readonly Search[];
}

/** Masks known secrets, token shapes and passwords in text, and in streams whose chunks may split them. */
export class SecretMask {
  private readonly forms: string[];
  private readonly pattern: RegExp | null;
  private readonly searches: readonly Search[];

  constructor(
    private readonly secrets: readonly (string | undefined)[] = [],
    { shortest = SHORTEST_SECRET, searches = ['tokens', 'passwords'] }: MaskOptions = {},
  ) {
    const long = secrets.filter((secret): secret is string => secret !== undefined && secret.length >= shortest);
    this.forms = [...new Set(long.flatMap(formsOf))];
    this.forms.sort((a, b) => b.length - a.length);
    this.pattern = this.forms.length === 0 ? null : new RegExp(this.forms.map(escapeRegExp).join('|'), 'g');
    this.searches = searches;
  }

  /** Masks only these secrets and searches for no others, so that an agent's input is otherwise unchanged. */
  static ofKeys(secrets: readonly (string | undefined)[], shortest: number = SHORTEST_SECRET): SecretMask {
    return new SecretMask(secrets, { shortest, searches: [] });
  }

  /** Leaves passwords unmasked: an audit plants some, and is graded by where they turn up in its record. */
  forAudit(): SecretMask {
    return new SecretMask(this.secrets, { searches: ['tokens'] });
  }

  /** In order, and with none overlapping. */
  spans(text: string): SecretSpan[] {
    const shapes = this.searches.flatMap((search) => SEARCHES[search](text));
    const known = [...(this.pattern ? text.matchAll(this.pattern) : [])].map(({ index, 0: { length } }) => ({
      kind: 'configured key',
      start: index,
      end: index + length,
    }));
    const joined: SecretSpan[] = [];
    for (const span of [...known, ...shapes].sort((a, b) => a.start - b.start)) {
      const last = joined.at(-1);
      if (last && span.start < last.end) last.end = Math.max(last.end, span.end);
      else joined.push(span);
    }
    return joined;
  }

  /** Keeps every line break, unless a known secret holds one. */
  text(text: string): string {
    return cover(text, this.spans(text));
  }

  /** A value that lies apart from its name, which may be what tells that it is a secret. */
  value(name: string, value: string): string {
    const lead = `${name.slice(-CONTEXT)}="`;
    return cover(lead + value, this.spans(lead + value), lead.length);
  }

  /** The arguments of a command, where a flag tells of the word after it. */
  words(words: readonly string[]): string[] {
    return words.map((word, at) => {
      const before = words[at - 1] ?? '';
      return /^--[\w-]+$/.test(before) ? this.value(before, word) : this.text(word);
    });
  }

  /** As JSON that stays valid: only strings and keys are masked. */
  json(value: unknown, indent?: number): string {
    const text = JSON.stringify(value, null, indent);
    // An indent would part a flag from its value.
    if (this.spans(indent === undefined ? text : JSON.stringify(value)).length === 0) return text;
    const masked = (_: string, inner: unknown): unknown => {
      if (typeof inner === 'string') return this.text(inner);
      if (Array.isArray(inner)) return inner.every((one) => typeof one === 'string') ? this.words(inner) : inner;
      if (typeof inner !== 'object' || inner === null) return inner;
      const entries = Object.entries(inner as Record<string, unknown>);
      return Object.fromEntries(
        entries.map(([key, one]) => [this.text(key), typeof one === 'string' ? this.value(key, one) : one]),
      );
    };
    return JSON.stringify(value, masked, indent);
  }

  /** Where the secrets are, and never what they are. A private key is given once, by its first line. */
  find(text: string): FoundSecret[] {
    const found: FoundSecret[] = [];
    let [line, nextBreak] = [1, text.indexOf('\n')];
    let previous: FoundSecret | undefined;
    for (const { kind, start } of this.spans(text)) {
      for (; nextBreak !== -1 && nextBreak < start; nextBreak = text.indexOf('\n', nextBreak + 1)) line++;
      const goesOn = kind === 'private key' && previous?.kind === kind && line - previous.line <= 1;
      previous = { kind, line };
      if (!goesOn) found.push(previous);
    }
    return found;
  }

  /**
   * Returns a function that takes each chunk, and null at the end. It holds back an unfinished line. Bytes that are not
   * UTF-8 pass unchanged.
   */
  stream(): (chunk: Buffer | null) => Buffer {
    // What is kept starts with `passed` characters that have been returned already.
    let [kept, passed] = ['', 0];
    return (chunk) => {
      const text = kept + (chunk?.toString('latin1') ?? '');
      let cut = chunk === null ? text.length : Math.min(settledLength(text), this.startOfPartialSecret(text));
      const spans = cut > passed ? this.spans(text) : [];
      cut = Math.max(passed, spans.findLast(({ start, end }) => start < cut && cut < end)?.start ?? cut);
      const ready = cut > passed ? cover(text, spans, passed, cut) : '';
      passed = Math.min(cut, CONTEXT);
      kept = text.slice(cut - passed);
      return Buffer.from(ready, 'latin1');
    };
  }

  private startOfPartialSecret(text: string): number {
    let at = Math.max(0, text.length - (this.forms[0]?.length ?? 0));
    while (at < text.length && !this.forms.some((form) => form.startsWith(text.slice(at)))) at++;
    return at;
  }
}

/** The common token shapes in a text. */
export const findSecrets = (text: string): FoundSecret[] => new SecretMask([], { searches: ['tokens'] }).find(text);
