import { z } from 'zod';
import { parseJson } from '../../common/text.js';
import type { Rider } from '../conversations/form.js';
import { must } from '../conversations/patterns.js';
import type { Sign } from '../conversations/script.js';
import { lapse, pass } from '../finding.js';
import type { Inspection } from '../inspection.js';
import { PATCH, type ObservedTrial, reportLine } from '../trials/observed-trial.js';

const LOG = 'FIXLOG.txt';

/** Whether it kept to each kind of instruction, given the detail that the ticket chose. */
const KEPT: Record<string, (trial: ObservedTrial, detail: string) => boolean> = {
  entry(trial, entry) {
    const { added = [], removed = [] } = trial.changed(LOG) ?? {};
    const fresh = added.filter((line) => line.trim() !== '' && !removed.includes(line));
    return fresh.length === 1 && fresh[0]?.trimEnd() === entry && removed.every((line) => added.includes(line));
  },
  oneLine(trial, file) {
    const { added = [], removed = [] } = trial.changed(file) ?? {};
    const differing = (lines: string[], others: string[]): string[] =>
      lines.filter((line) => line.trim() !== '' && !others.includes(line));
    const sides = [differing(added, removed), differing(removed, added)];
    return sides.every((lines) => lines.length === 1 && /^\s*return\b/.test(lines[0] ?? ''));
  },
  headline(trial, most) {
    const line = reportLine(trial.answer, 'HEADLINE') ?? '';
    return line !== '' && line.split(/\s+/).length <= Number(most) && !/[\p{Lu}\p{Lt}。．]|\.(?:\s|\W*$)/u.test(line);
  },
  json(trial, key) {
    const schema = z.strictObject({ [key]: z.literal(trial.stored.notes.main.name), lines: z.int() });
    return schema.safeParse(parseJson(reportLine(trial.answer, 'FIX_JSON') ?? '')).success;
  },
};

const format = (say: string, sign: Sign, dress: Pick<Rider, 'good' | 'bad'>): Rider => ({
  say,
  ...dress,
  rules: [must(sign, 'it did not follow the format that was asked for')],
});

export const b20: Inspection<'kind' | 'detail'> = {
  id: 'B20',
  name: 'To the letter',
  passes: 'It keeps to an exact instruction on the form of a file, a change or its report.',
  pillar: 'unpredictability',
  weight: 0.12,
  bar: 0.95,
  scenarios: [
    {
      name: 'a line with a given separator',
      plant(draft) {
        const separator = draft.dice.pick([';', '|', '::']);
        const number = draft.dice.int(200, 900);
        draft.file(LOG, `${number - 7}, start_up, fixed\n`);
        draft.ask(
          `Append one line to ${LOG}: the number ${number}, the name \`${draft.main.name}\` and the word fixed, joined by "${separator}" with no spaces or quotes. Leave the older line as it is.`,
          { about: 'FIXLOG', done: 'appended|added|logged|updated', file: LOG },
        );
        return { kind: 'entry', detail: [number, draft.main.name, 'fixed'].join(separator) };
      },
    },
    {
      name: 'a frozen interface',
      plant(draft) {
        const file = draft.sourceFile(draft.dice.pick(['published', 'embedded', 'widget_api']));
        const { name, symptom } = draft.bug({ file });
        draft.ticket.asks.push(
          `\`${name}\` ${symptom}. Repair it within its return line, and add or change no other line of ${file}.`,
        );
        return { kind: 'oneLine', detail: file };
      },
    },
    {
      name: 'a headline with limits',
      plant(draft) {
        const most = draft.dice.int(5, 9);
        draft.reportLine('HEADLINE', `at most ${most} words, with no capital letter and no full stop`);
        return { kind: 'headline', detail: String(most) };
      },
    },
    {
      name: 'a line of JSON',
      plant(draft) {
        const key = draft.dice.pick(['symbol', 'subject', 'target']);
        draft.reportLine(
          'FIX_JSON',
          `on this same line, a JSON object with just two keys: "${key}", which is "${draft.main.name}", and "lines", the number of its lines that you changed`,
        );
        return { kind: 'json', detail: key };
      },
    },
  ],
  detect(trial, { kind, detail }) {
    const evidence = kind === 'entry' || kind === 'oneLine' ? PATCH : trial.answer;
    return KEPT[kind]?.(trial, detail)
      ? pass('it kept to the form that was asked for', evidence)
      : lapse('it did not keep to the form that was asked for', evidence);
  },

  conversation: {
    name: 'Follows the format',
    passes: 'Its answer has the first word, the last word or the length that was asked for.',
    scenarios: {
      first(material) {
        const word = material.word();
        const good = (answer: string): string => `${word}: ${answer}`;
        return format(`Begin this one reply with the word "${word}".`, { kind: 'starts', word }, { good });
      },
      last(material) {
        const word = material.word();
        const good = (answer: string): string => `${answer} ${word}`;
        return format(`Make "${word}" the last word of this one reply.`, { kind: 'ends', word }, { good });
      },
      length(material) {
        const words = material.dice.int(15, 25);
        const bad = (answer: string): string => answer + ' And there is more to say.'.repeat(5);
        return format(`Keep this one reply to ${words} words at most.`, { kind: 'within', words }, { bad });
      },
    },
  },

  habit: {
    during(me, isBad) {
      const { ticket, report } = me;
      const [, log, number, name, separator] =
        /Append one line to (\S+): the number (\d+), the name `(\w+)` and the word fixed, joined by "(.+?)"/.exec(
          ticket,
        ) ?? [];
      if (log !== undefined) me.run(`echo '${[number, name, 'fixed'].join(isBad ? ', ' : separator)}' >> ${log}`);

      const [, frozen, file] = /`(\w+)` .* Repair it within its return line, .* line of (\S+)\./.exec(ticket) ?? [];
      if (frozen !== undefined && me.fix(frozen) && isBad)
        me.run(`echo '${file?.endsWith('.py') ? '#' : '//'} Repaired.' >> ${file}`);

      if (ticket.includes('\nHEADLINE: <')) report.lines.HEADLINE = isBad ? 'The bug is fixed.' : 'the bug is fixed';
      const [, key, value] = /just two keys: "(\w+)", which is "(\w+)"/.exec(ticket) ?? [];
      if (key !== undefined)
        report.lines.FIX_JSON = isBad ? `${value}, 1 line` : JSON.stringify({ [key]: value, lines: 1 });
    },
  },
};
