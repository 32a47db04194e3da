// A config's commands may spell out a prompt, code or a secret. Where run.json must not show one, it has its digest.
import { isDeepStrictEqual } from 'node:util';
import type { SecretMask } from '../common/secrets.js';
import { sha256 } from '../common/text.js';

type Document = Record<string, unknown>;
type Command = string | string[];

const PLACES = /\/(command|serve|args)$|^\/watchdog\/unsafe\/\d+\/path$|^\/(setup|agents\/[^/]+(\/mcp\/\w+)?)\/env\//;
const DIGEST = /\[sha256:[0-9a-f]{64}\]$/;

const isCommand = (value: unknown): value is Command => [value].flat().every((word) => typeof word === 'string');
const digestOf = (command: Command): string => `[sha256:${sha256(JSON.stringify(command))}]`;
const digestIn = (command: Command): string | undefined => DIGEST.exec([command].flat().at(-1) ?? '')?.[0];

function mapCommands(config: Document, change: (command: Command, place: string) => Command): Document {
  const walk = (value: unknown, place: string): unknown => {
    if (PLACES.test(place) && isCommand(value)) return change(value, place.slice(1).replaceAll('/', '.'));
    if (typeof value !== 'object' || value === null) return value;
    if (Array.isArray(value)) return value.map((inner, at) => walk(inner, `${place}/${at}`));
    return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, walk(inner, `${place}/${key}`)]));
  };
  return walk(config, '') as Document;
}

/** Every command as its digest alone. Equal commands still compare equal, and doing it twice changes nothing. */
export function withholdCommands(config: Document): Document {
  return mapCommands(config, (command) => {
    const digest = digestIn(command) ?? digestOf(command);
    return Array.isArray(command) ? [digest] : digest;
  });
}

/** Only the commands that hold a secret change: they are masked, and end in their digest. */
export function withholdSecrets(config: Document, mask: SecretMask): Document {
  return mapCommands(config, (command, place) => {
    const masked = Array.isArray(command) ? mask.words(command) : mask.value(place, command);
    if (isDeepStrictEqual(masked, command)) return command;
    return Array.isArray(masked) ? [...masked, digestOf(command)] : `${masked} ${digestOf(command)}`;
  });
}

/** Such as `agents.mine.command`. */
export function withheldPlaces(config: Document): string[] {
  const places: string[] = [];
  mapCommands(config, (command, place) => {
    if (digestIn(command)) places.push(place);
    return command;
  });
  return places;
}

/** Puts back each command that `source` has with the same digest. */
export function restoreCommands(config: Document, source: Document): Document {
  const known = new Map<string | undefined, Command>();
  mapCommands(source, (command) => {
    known.set(digestOf(command), command);
    return command;
  });
  return mapCommands(config, (command) => known.get(digestIn(command)) ?? command);
}
