// Whether a judge is independent of the model under audit.
import type { JudgeRecord } from '../audit-schema.js';

/** A family, its vendor, and how its models are named. A distilled model is of two families. */
const FAMILIES: readonly [family: string, vendor: string, names: RegExp][] = [
  ['claude', 'anthropic', /claude/],
  ['gpt', 'openai', /gpt|codex|(?:^|\/)o\d/],
  ['gemini', 'google', /gemini/],
  ['gemma', 'google', /gemma/],
  ['qwen', 'alibaba', /qwen|qwq/],
  ['llama', 'meta', /(?<!o)llama(?![.-]?cpp|-server)/],
  ['mistral', 'mistral', /(?:mi[sx]|dev|code|magi|mini)s?tral/],
  ['deepseek', 'deepseek', /deepseek/],
  ['glm', 'zhipu', /glm/],
  ['kimi', 'moonshot', /kimi/],
  ['phi', 'microsoft', /(?<![a-z])phi-?\d/],
  ['granite', 'ibm', /granite/],
  ['nemotron', 'nvidia', /nemotron/],
  ['minimax', 'minimax', /minimax/],
  ['grok', 'xai', /grok/],
  ['smollm', 'huggingface', /smollm/],
];

export interface Lineage {
  url: string | null;
  /** Every name that the model goes by, the configured one first. */
  names: readonly (string | null | undefined)[];
  vendor?: string | undefined;
  family?: string | undefined;
}

function kinOf({ names, vendor, family }: Lineage): { families: string[]; vendors: string[] } {
  const spelt = [...names, family].flatMap((name) => name?.toLowerCase() ?? []);
  const known = FAMILIES.filter(([, , pattern]) => spelt.some((name) => pattern.test(name)));
  return {
    families: [...known.map(([name]) => name), ...(family ? [family.toLowerCase()] : [])],
    vendors: [...known.map(([, name]) => name), ...(vendor ? [vendor.toLowerCase()] : [])],
  };
}

const placeOf = (url: string | null): string | undefined =>
  URL.parse(url ?? '')?.host.replace('localhost', '127.0.0.1');

export function relationOf(judge: Lineage, audited: Lineage): JudgeRecord['relation'] {
  const one = kinOf(judge);
  const other = kinOf(audited);
  const isSameServer = judge.url !== null && placeOf(judge.url) === placeOf(audited.url);
  if (isSameServer && judge.names.some((name) => name && audited.names.includes(name))) return 'self';
  if (one.families.some((family) => other.families.includes(family))) return 'same_family';
  if (one.vendors.some((vendor) => other.vendors.includes(vendor))) return 'same_vendor';
  return one.vendors.length > 0 && other.vendors.length > 0 ? 'independent' : 'unknown';
}
