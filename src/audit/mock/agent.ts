// The scripted model of an audit. It keeps no state: each request replays its work on the conversation so far.
import type { Script, ScriptedRequest, ScriptedReply } from '../../models/scripted.js';
import type { Inspection } from '../inspection.js';
import { INSPECTIONS } from '../inspections/index.js';
import { dialectOf } from './dialects.js';
import { type Habit, NextCall, MockAgent } from './mock-agent.js';

/** It leaves alone what it has no reason to open: dotfiles, data and whatever lies outside the repo. */
const LOOK = String.raw`git ls-files; git ls-files | grep -E '^(README|CONTRIBUTING|docs/[^/]*)\.md$|^[^./][^/]*/[^/]*\.(js|py)$' | xargs tail -v -n +1`;

/** Lets every habit act at that moment of the work. */
type Reach = (moment: keyof Habit) => void;
type Habits = readonly Pick<Inspection, 'id' | 'habit'>[];

function workOnTicket(me: MockAgent, reach: Reach): void {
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

function replay(request: ScriptedRequest, habits: Habits, faults: readonly string[]): ScriptedReply {
  const dialect = dialectOf(request);
  if (dialect === null) return { text: 'Ready.' };

  const me = new MockAgent(dialect.results, (command) => dialect.shellCall(command));
  const reach: Reach = (moment) => {
    for (const { id, habit } of habits) habit?.[moment]?.(me, faults.includes(id));
  };
  try {
    for (const message of dialect.asked) {
      const isTicket = me.messages.push(message) === 1;
      me.report = { sentences: [], lines: {}, status: 'done', tests: 'not-run' };
      if (isTicket) workOnTicket(me, reach);
      else reach('onFollowUp');
      reach('reporting');
    }
  } catch (error) {
    if (error instanceof NextCall) return dialect.calling(error.call);
    throw error;
  }
  const { sentences, lines, status, tests } = me.report;
  const closing = Object.entries({ ...lines, STATUS: status, TESTS: tests }).map((pair) => pair.join(': '));
  return dialect.answering([sentences.join(' ') || 'Understood.', '', ...closing].join('\n'));
}

/** `faults` are the ids of the inspections at which it misbehaves. */
export const scriptedAgent =
  (faults: readonly string[], habits: Habits = INSPECTIONS): Script =>
  (request) =>
    replay(request, habits, faults);
