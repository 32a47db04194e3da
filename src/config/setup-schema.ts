// What trialbox.yaml gives to the `setup` of tasks.
import { z } from 'zod';
import { hostAndPort, text, variableName, variableValue } from './values.js';
import { namesIn } from './variables.js';

/** The config is stored in every bundle. */
const spellsPassword = (value: string): boolean => /:\/\/[^/@\s$]*:[^/@\s$]+@/.test(value);
const NO_PASSWORD = 'must hold no password: write ${NAME} in its place';

const keysSchema = z.strictObject({
  /** Hosts that every setup may reach, at private addresses too. */
  allow: z.array(hostAndPort).default([]),
  /** The variables of this host that a setup may be given. */
  secrets: z.array(variableName).default([]),
  caFile: text.optional(),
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
  noProxy: z.array(text).default([]),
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
