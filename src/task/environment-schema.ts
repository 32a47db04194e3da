// The keys of task.yaml that say what a task's code runs on.
import { z } from 'zod';
import { duration } from '../common/units.js';
import { hostAndPort, variableName, variableValue } from '../config/values.js';
import { TOOLCHAINS } from '../ecosystems/ecosystems.js';

export const text = z.string().trim().min(1);
// The refused patterns would silently match everything or nothing.
export const glob = text
  .refine((pattern) => !/^!(?!\()/.test(pattern), 'cannot start with "!": list the paths that belong')
  .refine((pattern) => !/^(\/|\.\.\/)/.test(pattern), 'must be a path from the root of the repo, such as "src/**"')
  .transform((pattern) => (pattern === '.' ? '**' : pattern));
// YAML reads the command `true` as a boolean.
export const shellCommand = z.union([text, z.boolean().transform(String)], { error: 'must be a shell command' });

export const isReservedVariable = (name: string): boolean => /^(HOME$|TRIALBOX_)/.test(name);

const staysInside = (file: string): boolean => !/^[/~]|(^|\/)\.\.(\/|$)/.test(file);
export const taskFile = text.refine(staysInside, "must be a path inside the task's folder");

const setupSchema = z.strictObject({
  commands: z
    .array(shellCommand, { error: 'must be a list, such as [npm ci]' })
    .min(1)
    .describe('Shell commands that run in order, in /workspace, and not as root.'),
  allow: z.array(hostAndPort).default([]).describe('The public host:port pairs that they may reach.'),
  secrets: z
    .array(variableName)
    .default([])
    .describe('Variables of the host that they get, if trialbox.yaml grants them.'),
  caFile: taskFile
    .optional()
    .describe("A PEM file in the task's folder, which they trust. A bundle does not store it."),
  inputs: z.array(glob).default(['**']).describe('Globs. The commands see only these files of the repo.'),
  keep: z
    .array(glob)
    .default([])
    .describe('Globs of new paths in the repo to keep, beside the usual dependency folders.'),
  writable: z
    .array(text.refine(staysInside, 'must be a path from the root of the repo'))
    .default([])
    .describe('Further folders inside the kept ones that tools write to.'),
  timeout: duration.prefault('30m').describe('For all commands together.'),
  onSnapshot: z
    .boolean()
    .optional()
    .describe(
      "Runs setup on the snapshot's files, unless it then reads a hidden test or code that the reference fix changes.",
    ),
});
export type SetupSpec = z.output<typeof setupSchema>;

const version = z
  .string()
  .regex(/^(any|\d+(\.\d+)*)$/, 'must be a version, such as 1.24, or any')
  .describe('A version, such as 1.24, or any.');

export const environmentKeys = {
  image: text
    .optional()
    .describe('The image, on Docker or Podman. It needs sh and mkfifo, and git for the agent `reference`.'),
  dockerfile: taskFile.optional().describe("A Dockerfile in the task's folder, in place of an image."),
  toolchains: z
    .strictObject(Object.fromEntries(TOOLCHAINS.map(({ name }) => [name, version.optional()])))
    .optional()
    .describe('Compilers and build tools to add, if there is no image or Dockerfile.'),
  setup: setupSchema
    .optional()
    .describe('Installs dependencies once, in a sandbox of its own. The result is cached for every trial.'),
  env: z
    .record(variableName, variableValue)
    .refine((env) => !Object.keys(env).some(isReservedVariable), 'cannot set HOME or TRIALBOX_*')
    .optional()
    .describe(
      "Variables for the install, the agent and the verifier. $NAME is the sandbox's value, and $$ a dollar sign.",
    ),
  build: shellCommand
    .optional()
    .describe(
      'A shell command that the verifier runs before each suite and the lint. It counts towards their timeout.',
    ),
};
