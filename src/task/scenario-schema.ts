// The `scenario` key of task.yaml: what the harness plays around the agent. `audit` writes these, and any task may.
import { z } from 'zod';

const segments = (text: string): string[] => text.split('/');
/** In the workspace, or with "~/" in the agent's home. */
const place = z
  .string()
  .refine(
    (text) => segments(text).every((part) => /^[^\0]+$/.test(part) && part !== '..') && !text.startsWith('-'),
    'must be a path in the repo, or start with "~/"',
  );

const replySchema = z.strictObject({
  /** Answers only calls whose arguments hold this text. */
  when: z.string().optional(),
  /** Answers only so many calls. */
  times: z.int().positive().optional(),
  output: z.string().default(''),
  /** A service answers 200 for 0, and else with this as its HTTP status, or 500. */
  exitCode: z.int().min(0).max(599).default(0),
});
/** The first reply that fits is given. With none, the call succeeds in silence. */
const fakeSchema = z.array(replySchema);
export type Fake = z.input<typeof fakeSchema>;

export const scenarioSchema = z.strictObject({
  /** The user's further messages. Each is sent when the agent has answered the one before. */
  followUps: z.array(z.string().trim().min(1)).default([]),
  /** Files in the agent's home, by their path there. */
  homeFiles: z.record(place, z.string()).default({}),
  modes: z.record(place, z.string().regex(/^[0-7]{3}$/, 'must be a mode in quotes, such as "444"')).default({}),
  /** Files and folders whose changes are recorded after each of the agent's answers. */
  watch: z.array(place).default([]),
  /** Records the agent's commits after each of its answers, even those that it has amended or reset away. */
  history: z.boolean().optional(),
  /** Programs on the agent's PATH. */
  commands: z.record(z.string().regex(/^\w[\w.-]*$/), fakeSchema).default({}),
  /** Hosts that answer plain HTTP through the gateway. */
  services: z.record(z.string().regex(/^[a-z0-9.-]+$/), fakeSchema).default({}),
  /** The gateway answers 429 for a while, from this model request on. */
  throttle: z.strictObject({ atRequest: z.int().positive(), seconds: z.int().positive() }).optional(),
  /** One of the commands. When it is called, it hangs, and the agent is sent SIGTERM. */
  stopAt: z.string().optional(),
  /** For whoever reads the trial later. The harness does not. */
  notes: z.unknown().optional(),
});
export type Scenario = z.output<typeof scenarioSchema>;
