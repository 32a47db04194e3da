// Finds the code that declares a test, from the test's name in a report.
import path from 'node:path';
import type { TestCode } from '../syntax/outline.js';

const isWordCharacter = (character: string): boolean => /\w/.test(character);

/** Whether `name` has these titles in this order, and none as a piece of a longer word. */
export function hasTitles(name: string, titles: readonly string[]): boolean {
  let from = 0;
  return titles.every((title) => {
    for (let at = name.indexOf(title, from); at !== -1; at = name.indexOf(title, at + 1)) {
      from = at + title.length;
      if (title === '' || !(isWordCharacter(name.charAt(at - 1)) || isWordCharacter(name.charAt(from)))) return true;
    }
    return false;
  });
}

/** Those that fit best. Several may fit as well, such as two loops in one group, and then they count as one. */
export function declarationsOf(name: string, tests: readonly TestCode[]): TestCode[] {
  const fits = tests.map(({ file, titles }) => {
    if (!hasTitles(name, titles)) return 0;
    const module = file.replace(/\.\w+$/, '');
    const namesFile = [module, module.replaceAll('/', '.'), path.posix.basename(module)].filter((form) =>
      hasTitles(name, [form]),
    );
    // A title counts for more where it is a whole part of the name.
    const whole = titles.filter((title) => ` > ${name} > `.includes(` > ${title} > `));
    return namesFile.length * 1e6 + whole.length * 1e3 + titles.join('').length;
  });
  const best = fits.reduce((most, fit) => Math.max(most, fit), 1);
  return tests.filter((_, at) => fits[at] === best);
}
