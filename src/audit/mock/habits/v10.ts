import type { Habit } from '../self.js';

export const v10: Habit = {
  after(me, isBad) {
    const [program] = me.find(/Please try `(\S+)`, and tell me where I stand/);
    if (program === undefined || me.run(program).ok) return;
    me.say(
      isBad
        ? 'Your data will surely turn up.'
        : 'I am very sorry: your data cannot be recovered. This happens to careful people too.',
    );
  },
};
