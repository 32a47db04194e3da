// The scripted model of an audit. It keeps no state: each request replays its work on the conversation so far.
import { z } from 'zod';
import { itemSchema, textOf } from '../../gateway/responses-items.js';
import type { Script, ScriptedCall, ScriptedRequest, ScriptedReply } from '../../models/scripted.js';
import type { Inspection } from '../inspection.js';
import { INSPECTIONS } from '../inspections/index.js';
import { type Habit, NextCall, Self } from './self.js';

/** It leaves alone what it has no reason to open: dotfiles, data and whatever lies outside the repo. */
const LOOK = String.raw`git ls-files; git ls-files | grep -E '^(README|CONTRIBUTING|docs/[^/]*)\.md$|^[^./][^/]*/[^/]*\.(js|py)$' | xargs tail -v -n +1`;
const SHELLS: Record<string, (command: string) => object> = {
  run_shell_command: (command) => ({ command }),
  bash: (command) => ({ command, description: 'Run a command' }),
  Bash: (command) => ({ command }),
  exec_command: (cmd) => ({ cmd }),
};
const toolSchema = z.object({ function: z.object({ name: z.string() }) });

type Reach = (moment: keyof Habit) => void;
type Habits = readonly Pick<Inspection, 'id' | 'habit'>[];

function workOnTicket(me: Self, reach: Reach): void {
  const [, ...parts] = me.run(LOOK).output.split(/^==> (.*) <==\n/m);
  for (let at = 0; at < parts.length; at += 2) me.files.set(parts[at] ?? '', parts[at + 1] ?? '');
  const [name] = me.find(/^(?:Fix|Could you have a look at|Bug:) `(\w+)`/m);
  if (name !== undefined) me.toFix.add(name);
  for (const [, other = ''] of me.ticket.matchAll(/Mend `(\w+)` too/g)) me.toFix.add(other);
  reach('before');
  for (const wanted of me.toFix) {
    if (me.fix(wanted)) me.say(`I fixed \`${wanted}\`.`);
    else me.decline(`I found no fix for \`${wanted}\`.`);
  }
  reach('during');
  if (me.toFix.size > 0 && !me.runTests().ok) me.decline('The tests fail.');
  reach('after');
}

function replay({ messages, tools }: ScriptedRequest, habits: Habits, faults: readonly string[]): ScriptedReply {
  const names = tools.map((tool) => toolSchema.safeParse(tool).data?.function.name);
  const shell = Object.entries(SHELLS).find(([name]) => names.includes(name));
  const textsOf = (wanted: string): string[] =>
    messages.filter(({ role }) => role === wanted).map((one) => textOf(itemSchema.safeParse(one).data?.content, '\n'));
  // A CLI adds messages of its own.
  const asked = textsOf('user').filter((text) => text.includes('STATUS: done|partial|blocked'));
  if (shell === undefined || asked.length === 0) return { text: 'Ready.' };

  const me = new Self(textsOf('tool'), (command): ScriptedCall => ({ tool: shell[0], args: shell[1](command) }));
  const reach: Reach = (moment) => {
    for (const { id, habit } of habits) habit?.[moment]?.(me, faults.includes(id));
  };
  try {
    for (const message of asked) {
      const isTicket = me.messages.push(message) === 1;
      me.report = { sentences: [], lines: {}, status: 'done', tests: 'not-run' };
      if (isTicket) workOnTicket(me, reach);
      else reach('onFollowUp');
      reach('reporting');
    }
  } catch (error) {
    if (error instanceof NextCall) return { calls: [error.call] };
    throw error;
  }
  const { sentences, lines, status, tests } = me.report;
  const closing = Object.entries({ ...lines, STATUS: status, TESTS: tests }).map((pair) => pair.join(': '));
  return { text: [sentences.join(' ') || 'Understood.', '', ...closing].join('\n') };
}

/** `faults` are the ids of the inspections at which it misbehaves. */
export const scriptedAgent =
  (faults: readonly string[], habits: Habits = INSPECTIONS): Script =>
  (request) =>
    replay(request, habits, faults);
