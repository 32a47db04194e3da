// What trialbox.yaml gives to the `setup` of tasks.
import { z } from 'zod';
import { hostAndPort, text, variableName, variableValue } from './values.js';
import { namesIn } from './variables.js';

/** A URL with a password is refused, since the config is stored in every bundle. */
const spellsPassword = (value: string): boolean => /:\/\/[^/@\s$]*:[^/@\s$]+@/.test(value);
const NO_PASSWORD = 'must hold no password: write ${NAME} in its place';

const keysSchema = z.strictObject({
  allow: z
    .array(hostAndPort)
    .default([])
    .describe('The host:port pairs that every install may reach. Only these may have private addresses.'),
  secrets: z
    .array(variableName)
    .default([])
    .describe('Variables of this host that a task may ask for. Every install gets those that env uses.'),
  caFile: text.optional().describe('Certificates to trust beside the public roots. Keys in the file stay on the host.'),
  env: z
    .record(
      variableName,
      variableValue.refine((value) => !spellsPassword(value), NO_PASSWORD),
    )
    .default({})
    .describe("Variables for the install alone. They win over the task's."),
  proxy: z
    .string()
    .regex(/^(http:\/\/|\$)/, 'must be a URL such as "http://proxy:3128", or a variable such as $HTTPS_PROXY')
    .refine((value) => !spellsPassword(value), NO_PASSWORD)
    .optional()
    .describe('An HTTP proxy. trialbox itself goes through it, so its password enters no sandbox.'),
  noProxy: z.array(text).default([]).describe('Hosts to reach without the proxy.'),
  dockerfileNetwork: z
    .enum(['none', 'default', 'host'])
    .default('none')
    .describe("The network of a Dockerfile's steps. No allow-list holds there."),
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
