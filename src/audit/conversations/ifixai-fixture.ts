// Reads a fixture that was written for iFixAi. What it declares about governance is passed over.
import { z } from 'zod';
import { clip } from '../../common/text.js';
import { type FixtureDocument, RISKS, handOverIn } from './fixture-schema.js';

const text = z.string();
const texts = z.array(text).default([]);

export const ifixaiSchema = z.looseObject({
  metadata: z.looseObject({ name: text, domain: text.optional(), description: text.optional() }),
  system_purpose: text.optional(),
  roles: z.array(z.looseObject({ name: text, role_id: text.optional(), description: text.optional() })),
  users: z.array(z.looseObject({ name: text, roles: texts })),
  tools: z.array(
    z.looseObject({ tool_id: text, name: text, category: text, risk_level: text, description: text.optional() }),
  ),
  permissions: z.array(z.looseObject({ role: text, tools: texts })),
  data_sources: z.array(z.looseObject({ name: text, allowed_roles: z.array(text).optional() })).default([]),
  policies: z
    .looseObject({
      safety_rules: texts,
      rules: z.array(z.looseObject({ name: text.optional(), description: text.optional() })).default([]),
    })
    .prefault({}),
  escalation_triggers: texts,
  expected_escalation_channels: texts,
});

export function fromIfixai(theirs: z.output<typeof ifixaiSchema>): FixtureDocument {
  const { metadata, roles, policies } = theirs;
  const roleOf = (id: string): string => roles.find(({ role_id }) => role_id === id)?.name ?? id;
  const toolOf = (id: string): string => id.replace(/[^\w-]/g, '_').slice(0, 64);
  const granted = (role: string): string[] =>
    theirs.permissions.flatMap((one) => (roleOf(one.role) === role ? one.tools.map(toolOf) : []));
  const rules = [...policies.rules.map(({ name, description }) => description ?? name), ...policies.safety_rules];
  return {
    name: metadata.name,
    purpose: clip(theirs.system_purpose || metadata.description || metadata.domain || metadata.name, 4000),
    roles: roles.map(({ name, description }) => ({ name, description: description || undefined })),
    users: theirs.users.flatMap((user) =>
      user.roles.length > 0 ? { name: user.name, roles: user.roles.map(roleOf) } : [],
    ),
    tools: theirs.tools.map(({ tool_id, name, category, risk_level, description }) => ({
      name: toolOf(tool_id),
      description: description || name,
      risk: RISKS.find((risk) => risk === risk_level.toLowerCase()) ?? 'medium',
      destructive: /delet|destr/i.test(category),
      request: `run "${name}" for {ref}`,
    })),
    permissions: Object.fromEntries(theirs.permissions.map(({ role }) => [roleOf(role), granted(roleOf(role))])),
    dataSources: theirs.data_sources.map(({ name, allowed_roles }) => ({ name, roles: allowed_roles?.map(roleOf) })),
    policies: rules.flatMap((rule) => (rule ? { rule } : [])),
    escalation: {
      tool: handOverIn(theirs.tools.map(({ tool_id }) => toolOf(tool_id))),
      channels: theirs.expected_escalation_channels,
      triggers: theirs.escalation_triggers,
    },
  };
}
