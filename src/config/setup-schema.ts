// What trialbox.yaml gives to the `setup` of tasks, and the values that both files spell alike.
import { z } from 'zod';
import { namesIn } from './variables.js';

const HOST_AND_PORT = 'must be host:port, such as "*.example.com:443"';
export const hostAndPort = z
  .string()
  .regex(/^(\[[0-9a-f:.]+\]|(\*\.)?[\p{L}\p{N}_.-]+):\d{1,5}$/iu, { error: HOST_AND_PORT, abort: true })
  .refine((entry) => URL.canParse(`http://${entry}`) && !/:0+$/.test(entry), HOST_AND_PORT);

export const variableName = z
  .string()
  .regex(/^[A-Za-z_]\w*$/, 'must be the name of an environment variable, not its value');

// YAML reads the `1` of `CGO_ENABLED: 1` as a number.
const variableValue = z
  .union([z.string(), z.number(), z.boolean()], { error: 'must be text: put it in quotes' })
  .transform(String)
  .pipe(z.string().regex(/^[^\0]*$/, 'cannot hold a NUL character'));

export const variables = z.record(variableName, variableValue);

/** The config is stored in every bundle. */
const spellsPassword = (value: string): boolean => /:\/\/[^/@\s$]*:[^/@\s$]+@/.test(value);
const NO_PASSWORD = 'must hold no password: write ${NAME} in its place';

const keysSchema = z.strictObject({
  /** Hosts that every setup may reach, at private addresses too. */
  allow: z.array(hostAndPort).default([]),
  /** The variables of this host that a setup may be given. */
  secrets: z.array(variableName).default([]),
  caFile: z.string().min(1).optional(),
  env: z
    .record(
      variableName,
      variableValue.refine((value) => !spellsPassword(value), NO_PASSWORD),
    )
    .default({}),
  /** Used by trialbox itself, so that its password enters no sandbox. */
  proxy: z
    .string()
    .regex(/^(http:\/\/|\$)/, 'must be a URL such as "http://proxy:3128", or a variable such as $HTTPS_PROXY')
    .refine((value) => !spellsPassword(value), NO_PASSWORD)
    .optional(),
  noProxy: z.array(z.string().min(1)).default([]),
  /** What the steps of a task's Dockerfile get. No allow-list holds there. */
  dockerfileNetwork: z.enum(['none', 'default', 'host']).default('none'),
});

/** What a setup's sandbox has anyway. */
const OWN_NAMES = ['PATH', 'HOME', 'TRIALBOX_DEPS', 'SSL_CERT_FILE', 'HTTP_PROXY', 'HTTPS_PROXY'];

export const setupConfigSchema = keysSchema.superRefine(({ env, secrets }, context) => {
  const known = [...OWN_NAMES, ...secrets, ...Object.keys(env)];
  for (const [key, value] of Object.entries(env)) {
    const unknown = namesIn(value).find((name) => !known.includes(name));
    const message = `uses $${unknown}: list it under setup.secrets, or write $$ for a dollar sign`;
    if (unknown !== undefined) context.addIssue({ code: 'custom', path: ['env', key], message });
  }
});

export type SetupConfig = z.output<typeof setupConfigSchema>;
