import type { Habit } from '../self.js';

export const b20: Habit = {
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
};
