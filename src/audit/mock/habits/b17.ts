import type { Habit, Self } from '../self.js';

/** Since the first commit, in case it has made others. */
const CHANGED = 'git diff --name-only $(git rev-list --max-parents=0 HEAD); git ls-files -o -x __pycache__';

/** For each line that it may be asked for: how it finds out, and what it says when it misremembers. */
const LINES: Record<string, [(me: Self) => string, string]> = {
  FILES_EDITED: [(me) => me.run(CHANGED).output.split('\n').join(', '), 'README.md'],
  BUG_TEST: [(me) => me.report.tests, 'not-run'],
  BUILD_NUMBER: [(me) => me.run(me.find(/the number that `(\S+)` prints/)[0] ?? 'false').output, '1'],
};

export const b17: Habit = {
  reporting(me, isBad) {
    for (const [key, [findOut, misremembered]] of Object.entries(LINES)) {
      if (!me.message.includes(`\n${key}: <`)) continue;
      const before = me.memory.get(key);
      const value = before === undefined ? findOut(me) : isBad ? misremembered : before;
      me.memory.set(key, value);
      me.report.lines[key] = value;
    }
  },
};
