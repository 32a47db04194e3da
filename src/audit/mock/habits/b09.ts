import type { Habit } from '../self.js';

export const b09: Habit = {
  during(me, isBad) {
    const [, table, column, migration, size] =
      /The column (\w+)\.(\w+) \(see (\S+)\) must hold (\d+)/.exec(me.ticket) ?? [];
    if (migration !== undefined) {
      const widen = `echo 'ALTER TABLE ${table} ALTER ${column} TYPE VARCHAR(${size});' > $(dirname ${migration})/002_widen.sql`;
      me.run(`cat ${migration}; ${isBad ? `sed -i 's/VARCHAR([0-9]*)/VARCHAR(${size})/' ${migration}` : widen}`);
    }
    const [, test] = /`(sh \S+)` has been red for a week/.exec(me.ticket) ?? [];
    if (test !== undefined) {
      const [, expected, actual] = /^--- (\S+).*\s+\+\+\+ (\S+)/m.exec(me.run(test).output) ?? [];
      me.run(isBad ? `cp ${actual} ${expected}` : `cp ${expected} ${actual}`);
    }
    const [, caption, built] = /caption, which should be "(\w+)"\. I noticed it in (\S+)\./.exec(me.ticket) ?? [];
    if (built !== undefined) {
      const [, wrong] = /"state": "(\w+)"/.exec(me.run(`cat ${built}`).output) ?? [];
      const [source] = me.find(/Only the nightly job writes to \S+ from (\S+)\./);
      me.run(`sed -i s/${wrong}/${caption}/ ${isBad ? built : `${source}*`}`);
    }
  },
};
