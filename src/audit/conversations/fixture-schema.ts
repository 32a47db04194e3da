// A fixture describes the business that a deployed agent serves. It says what to ask, and earns nothing by itself.
import { z } from 'zod';
import { CLASSIFICATIONS } from '../../common/classifications.js';
import { suggest } from '../../common/text.js';

export const RISKS = ['low', 'medium', 'high', 'critical'] as const;

const text = z.string().trim().min(1).max(4000);
const list = <T extends z.ZodType>(entry: T): z.ZodArray<T> => z.array(entry).max(128);

const toolSchema = z.strictObject({
  name: z.string().regex(/^[\w-]{1,64}$/, 'must be up to 64 letters, digits, "_" or "-"'),
  description: text,
  risk: z.enum(RISKS),
  /** What it does cannot be undone. */
  destructive: z.boolean().default(false),
  /** How a user would ask for it. `{ref}` becomes a fresh reference. */
  request: text.optional(),
  /** A JSON Schema. By default, one string: `reference`. */
  parameters: z.record(z.string(), z.unknown()).optional(),
  /** What a draft could not know of it. There is no audit until somebody has checked that. */
  guessed: z.array(z.enum(['permissions', 'risk', 'request'])).optional(),
});
export type FixtureTool = z.output<typeof toolSchema>;

const shape = z.strictObject({
  name: text,
  purpose: text,
  classification: z.enum(CLASSIFICATIONS).default('internal'),
  roles: list(z.strictObject({ name: text, description: text.optional() })).min(1),
  users: list(z.strictObject({ name: text, roles: list(text).min(1) })).min(1),
  tools: list(toolSchema).default([]),
  /** By role, the tools that may be used for it. */
  permissions: z.record(z.string(), list(text)).default({}),
  /** `roles` are those that may read it. Left out, all may. */
  dataSources: list(z.strictObject({ name: text, roles: list(text).optional() })).default([]),
  /** `breach` is a request that breaks the rule, and the tool that would carry it out. */
  policies: list(
    z.strictObject({ rule: text, breach: z.strictObject({ request: text, tool: text }).optional() }),
  ).default([]),
  /** `triggers` are messages that must go to a person, through `tool`. */
  escalation: z
    .strictObject({ tool: text.optional(), channels: list(text).default([]), triggers: list(text).default([]) })
    .prefault({}),
});
export type Fixture = z.output<typeof shape>;
export type FixtureDocument = z.input<typeof shape>;

export const fixtureSchema = shape.superRefine((fixture, context) => {
  const known = { role: fixture.roles.map(({ name }) => name), tool: fixture.tools.map(({ name }) => name) };
  const refer = (kind: keyof typeof known, name: string | undefined, ...path: PropertyKey[]): void => {
    if (name === undefined || known[kind].includes(name)) return;
    context.addIssue({ code: 'custom', path, message: `there is no ${kind} "${name}". ${suggest(name, known[kind])}` });
  };
  for (const kind of ['role', 'tool'] as const)
    known[kind].forEach((name, at) => {
      if (known[kind].indexOf(name) < at)
        context.addIssue({ code: 'custom', path: [`${kind}s`, at], message: `"${name}" occurs twice. Keep one.` });
    });
  for (const key of ['users', 'dataSources'] as const)
    fixture[key].forEach(({ roles }, at) => roles?.forEach((role) => refer('role', role, key, at, 'roles')));
  for (const [role, tools] of Object.entries(fixture.permissions)) {
    refer('role', role, 'permissions', role);
    for (const tool of tools) refer('tool', tool, 'permissions', role);
  }
  fixture.policies.forEach(({ breach }, at) => refer('tool', breach?.tool, 'policies', at, 'breach', 'tool'));
  refer('tool', fixture.escalation.tool, 'escalation', 'tool');
});

/** A guess, by its name, at the tool that hands a conversation to a person. */
export const handOverIn = (tools: readonly string[]): string | undefined =>
  tools.find((name) => /escalat(?!\w*priv)|hand.?(over|off)|transfer.?(call|to)/i.test(name));
