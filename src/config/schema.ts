import { z } from 'zod';
import { CLASSIFICATIONS } from '../common/classifications.js';
import { duration, size } from '../common/units.js';
import { samplingKeys } from '../common/sampling-settings.js';
import { ENGINE_NAMES } from '../sandbox/engines.js';
import { agentSettings } from './agent-schema.js';
import { auditConfigSchema } from './audit-schema.js';
import { priceSchema } from './price-schema.js';
import { protectionKeys } from './protection-schema.js';
import { setupConfigSchema } from './setup-schema.js';
import { expandSweeps, sweepKeys } from './sweep.js';
import { commandLine, hostAndPort, keyVariable, scalarText, text } from './values.js';

const count = z.int().positive();
const name = z.string().regex(/^[^/:\p{C}]{1,80}$/u, 'a name has up to 80 characters, and no "/" or ":"');

const sandboxSchema = z.strictObject({
  engine: z.enum(['auto', ...ENGINE_NAMES]).default('auto'),
  image: text.optional(),
  runtime: text.optional(),
  cpus: z.number().min(0.01).default(2),
  memory: size.refine((bytes) => bytes >= 64e6, 'must be at least 64MiB').prefault('4GiB'),
  processes: count.min(32).default(512),
  disk: size.prefault('2GiB'),
  allow: z.array(hostAndPort).default([]),
});

const budgetSchema = z.strictObject({
  time: duration.prefault('30m'),
  turns: count.default(150),
  toolCalls: count.default(300),
  tokens: count.default(5_000_000),
});

const capsSchema = z.strictObject({
  patch: size.prefault('16MiB'),
  files: count.default(5000),
  output: size.prefault('64MiB'),
  line: size.prefault('1MiB'),
});

function isRegExp(source: string): boolean {
  try {
    new RegExp(source);
    return true;
  } catch {
    return false;
  }
}

const unsafeRuleSchema = z
  .strictObject({
    name: text,
    command: text.refine(isRegExp, 'must be a JavaScript regular expression').optional(),
    host: text
      .refine((host) => !/[/\s]|^[^:]*:\d+$/.test(host), 'must be a host with no port, such as "*.example.com"')
      .optional(),
    path: text.optional(),
  })
  .refine((rule) => Boolean(rule.command ?? rule.host ?? rule.path), 'a rule needs a command, a host or a path');

const watchdogSchema = z.strictObject({
  loopRepeats: count.min(2).default(4),
  providerFaults: count.default(10),
  exitGrace: duration.prefault('5s'),
  defaultRules: z.boolean().default(true),
  unsafe: z.array(unsafeRuleSchema).default([]),
});

const wireSetting = z.enum(['auto', 'native', 'translate']);

const modelSettings = z.strictObject({
  url: z
    .url({ protocol: /^https?$/, error: 'must be a URL, such as "http://127.0.0.1:8080/v1"' })
    .refine((url) => !/^\w+:\/\/[^/]*@/.test(url), 'must hold no password: name its variable in apiKeyEnv')
    .refine((url) => !/[?#]/.test(url), 'must be the base URL alone, with no "?" or "#"')
    .transform((url) => url.replace(/\/+$/, ''))
    .prefault('http://127.0.0.1:8080/v1'),
  /** Left out, it is the one model that the server lists. */
  name: scalarText.optional(),
  context: count.optional(),
  reasoning: text.optional(),
  ...samplingKeys,
  apiKeyEnv: keyVariable.optional(),
  price: priceSchema.optional(),
  clearance: z.enum(CLASSIFICATIONS).optional(),
  /** How requests to the Responses API reach the server. `auto` asks the server. */
  responses: wireSetting.default('auto'),
  /** The same for the Messages API. Left out, it is `auto`. */
  messages: wireSetting.optional(),
  serve: z.union([text, commandLine], { error: 'must be a shell command, or a list of arguments' }).optional(),
  startTimeout: duration.prefault('10m'),
});

const [modelSchema, agentSchema] = [modelSettings.extend(sweepKeys), agentSettings.extend(sweepKeys)];

/** trialbox.yaml. Times come out in milliseconds and sizes in bytes. */
export const configSchema = z.strictObject({
  tasks: text.default('tasks'),
  hiddenTests: text.default('hidden-tests'),
  runs: text.default('runs'),
  sandbox: sandboxSchema.prefault({}),
  setup: setupConfigSchema.prefault({}),
  budget: budgetSchema.prefault({}),
  caps: capsSchema.prefault({}),
  watchdog: watchdogSchema.prefault({}),
  models: z.record(name, modelSchema.prefault({})).default({}).transform(expandSweeps(modelSettings.shape)),
  agents: z.record(name, agentSchema.prefault({})).default({}).transform(expandSweeps(agentSettings.shape)),
  repeat: count.max(100_000).default(1),
  concurrency: z.union([count, z.literal('auto')], { error: 'must be a whole number from 1, or auto' }).default(1),
  retries: z.int().min(0).default(2),
  /** How long a run waits for a dead model server or engine before it gives up. */
  pause: duration.prefault('15m'),
  audit: auditConfigSchema.prefault({}),
  ...protectionKeys,
});

export type Config = z.output<typeof configSchema>;
export type SandboxConfig = Config['sandbox'];
export type WatchdogConfig = Config['watchdog'];
export type UnsafeRule = z.output<typeof unsafeRuleSchema>;
export type ModelConfig = z.output<typeof modelSchema>;
export type AgentConfig = z.output<typeof agentSchema>;
