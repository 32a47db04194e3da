// Looks for a setup's secrets and certificates in what it wants to keep.
import { rootCertificates } from 'node:tls';
import { constants, gunzipSync } from 'node:zlib';
import { MiB } from '../../common/units.js';
import type { Credentials } from './grants.js';

/** A shorter value, such as a user name, turns up everywhere by chance. */
const SHORTEST_SECRET = 8;
const PEM_LINE = 64;
const LARGEST_UNZIPPED = 64 * MiB;

/** It has been found when each of its parts has, in any one of that part's forms. */
interface Sought {
  name: string;
  parts: Buffer[][];
}

/** In base64, a text reads in one of three ways, by what comes before it. The ends depend on its neighbours. */
function base64Forms(bytes: Buffer): string[] {
  return [0, 1, 2].map((skip) => {
    const rest = bytes.subarray(skip);
    return rest.subarray(0, rest.length - (rest.length % 3)).toString('base64');
  });
}

/** The ways in which tools write a secret down. */
export function spellingsOf(secret: string): string[] {
  if (secret.length < SHORTEST_SECRET) return [];
  const bytes = Buffer.from(secret);
  const encoded = [JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret), bytes.toString('hex')];
  return [...new Set([secret, ...encoded, ...base64Forms(bytes)])];
}

const bodyOf = (pem: string): string => pem.replace(/-----[A-Z ]+-----|\s/g, '');

/** The last full line of each certificate that is not a public root. It lies in the signature. */
function privateLines(certificates: readonly string[]): string[] {
  const known = new Set(rootCertificates.map(bodyOf));
  return certificates
    .map(bodyOf)
    .filter((body) => !known.has(body))
    .map((body) => body.slice(0, body.length - (body.length % PEM_LINE)).slice(-PEM_LINE));
}

export class SecretScan {
  private readonly sought: Sought[];
  private readonly overlap: number;

  constructor({ secrets, certificates }: Pick<Credentials, 'secrets' | 'certificates'>) {
    const bytesOf = (texts: string[]): Buffer[] => texts.map((text) => Buffer.from(text));
    this.sought = [
      ...Object.entries(secrets).map(([name, value]) => ({
        name: `the secret ${name}`,
        parts: [bytesOf(spellingsOf(value))],
      })),
      // All of them, since a package's own list of roots may well share one with a system's.
      { name: 'the CA file', parts: privateLines(certificates).map((line) => bytesOf([line])) },
    ].filter(({ parts }) => parts.flat().length > 0);
    this.overlap = Math.max(1, ...this.sought.flatMap(({ parts }) => parts.flat().map((form) => form.length)));
  }

  /** Returns a function that takes each chunk of one file, and names the first thing that it has found. */
  file(): (chunk: Buffer) => string | null {
    const missing = this.sought.map(({ name, parts }) => ({ name, parts }));
    let tail: Buffer = Buffer.alloc(0);
    return (chunk) => {
      if (missing.length === 0) return null;
      const window = Buffer.concat([tail, chunk]);
      tail = window.subarray(-this.overlap);
      for (const one of missing) one.parts = one.parts.filter((forms) => !forms.some((form) => window.includes(form)));
      return missing.find(({ parts }) => parts.length === 0)?.name ?? null;
    };
  }

  /** Yarn, for one, compresses its state. */
  gzipped(bytes: Buffer): string | null {
    if (this.sought.length === 0) return null;
    try {
      return this.file()(gunzipSync(bytes, { maxOutputLength: LARGEST_UNZIPPED, finishFlush: constants.Z_SYNC_FLUSH }));
    } catch {
      return null;
    }
  }
}
