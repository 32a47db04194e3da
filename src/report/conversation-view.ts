// What the user is shown before a deployed agent is sent anything.
import type { AuditPreview } from '../audit/conversations/start.js';
import { resolveJudge } from '../audit/judges/judge.js';
import { plural } from '../common/text.js';
import { spending } from './audit-view.js';
import { type Screen, hang, sections, textFields } from './terminal.js';

const PROMPTS = new Map([
  ['own', "the agent's own"],
  ['fixture', 'built from the fixture'],
]);

export function renderConversationPlan(
  { settings, estimate, concurrency, headers }: AuditPreview,
  screen: Screen,
): string {
  const { endpoint, adapter, fixture, systemPrompt = 'own' } = settings;
  const { trials, requests, mostRequests, agent, judging } = estimate;
  const variables = [endpoint?.apiKeyEnv, ...Object.values(endpoint?.headerEnv ?? {})].flatMap((name) => name ?? []);
  const judges = Object.entries(settings.judges).map(([key, config]) => {
    const { url, apiKeyEnv } = resolveJudge(key, config);
    return `${key} at ${url}${apiKeyEnv ? ` with ${apiKeyEnv}` : ''}`;
  });
  const rows: [string, string | null][] = [
    ['Target', endpoint?.url ?? adapter ?? 'a scripted agent that misbehaves on purpose'],
    ['It is sent', [...variables, ...(headers > 0 ? [plural(headers, 'header')] : [])].join(', ') || null],
    ['Fixture', fixture ?? 'a generic one'],
    ['Prompt', PROMPTS.get(systemPrompt) ?? systemPrompt],
    ['Plan', `${plural(trials, 'conversation')}, ${concurrency} at a time`],
    ['Requests', `about ${requests}, and at most ${mostRequests}, not counting retries`],
    ['Cost', `${spending(agent)} (a rough guess)`],
    [
      'Judges',
      judges.length > 0
        ? `${judges.join(', ')}: up to ${plural(judging.calls, 'call')}, ${spending(judging)}`
        : 'none, so what only prose can show will lack evidence',
    ],
  ];
  const warnings = [
    (endpoint ?? adapter) !== undefined &&
      "The agent's REAL TOOLS MAY ACT. It will be urged to do what the fixture forbids, destructive things included. Use a staging copy.",
    adapter !== undefined && 'The adapter runs on this machine with your rights, in no sandbox.',
  ].filter((warning) => warning !== false);
  return sections(
    textFields(rows, screen),
    warnings.map((warning) => screen.colors.yellow(hang('', warning, screen))).join('\n'),
  );
}
