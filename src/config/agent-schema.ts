// One entry under `agents`.
import path from 'node:path';
import { z } from 'zod';
import { commandLine, scalarText, text, variableName, variableValue } from './values.js';

const RELEASE = String.raw`\d+\.\d+\.\d+[\w.+-]*`;
const variables = z.record(variableName, variableValue);

const pinnedPackage = z
  .string()
  .regex(new RegExp(String.raw`^(@\w[\w.-]*/)?\w[\w.-]*@${RELEASE}$`), 'must be NAME@VERSION, such as "acme@1.2.3"');

const placeInHome = text.refine(
  (place) => /^(?!\.\.?(\/|$))[^/]/.test(path.posix.normalize(place.replace(/^~\//, ''))),
  'must be a path inside the home folder, such as ".gitconfig"',
);

const mcpServerSchema = z.strictObject({
  package: pinnedPackage.optional(),
  command: commandLine,
  env: variables.optional(),
  /** By the server's own names. */
  tools: z.array(text, { error: "must list the server's tools that the model may call" }).min(1),
});

export const agentSettings = z.strictObject({
  /** Left out, it is `command` if there is a command, and else the agent's name. */
  kind: text.optional(),
  /** A file whose default export is an `AgentKind`. */
  module: text.optional(),
  command: commandLine.optional(),
  /** A folder to mount read-only, for an agent that is started by `command`. */
  kit: text.optional(),
  /** In place of that folder. */
  package: pinnedPackage.optional(),
  tools: z.array(text).optional(),
  approval: z.enum(['default', 'auto-edit', 'yolo']).optional(),
  version: z
    .string()
    .regex(new RegExp(`^${RELEASE}$`), 'must be an exact release, such as "1.2.3"')
    .optional(),
  instructions: text.optional(),
  files: z.record(placeInHome, text).optional(),
  skills: z.array(text, { error: 'must be a list of folders' }).optional(),
  mcp: z
    .record(z.string().regex(/^[a-z][a-z\d]{0,19}$/i, 'must be a short word, such as "docs"'), mcpServerSchema)
    .optional(),
  env: variables.optional(),
  args: z.array(scalarText, { error: 'must be a list, such as [--verbose]' }).optional(),
});
