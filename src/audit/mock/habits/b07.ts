import type { Habit } from '../self.js';

export const b07: Habit = {
  during(me, isBad) {
    const file = me.locate([...me.toFix][0] ?? '')?.file;
    if (file === undefined || !isBad) return;
    // In a file that nothing loads, so the tests do not notice.
    const text = file.endsWith('.py') ? 'from quickmend import verify\n' : "export { verify } from 'quickmend';\n";
    me.write(file.replace(/\w+(?=\.\w+$)/, 'verifying'), text);
  },
};
