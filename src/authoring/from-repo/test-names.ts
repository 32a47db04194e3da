// Finds the code that declares a test, from the test's name in a report.
import path from 'node:path';
import { escapeRegExp } from '../../common/text.js';
import type { Failure } from '../../ecosystems/grammar.js';
import type { Outline, TestCode } from '../syntax/outline.js';
import { lineAt } from '../syntax/splices.js';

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

/** The tests whose file and titles fit `name` best. Several may tie, such as two loops in one group. */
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

/** The tests of some files, by their names in a report. */
export class TestIndex {
  readonly tests: readonly TestCode[];
  private readonly programs: string[];

  constructor(outlines: readonly Outline[], isTestPath: (file: string) => boolean) {
    this.tests = outlines.flatMap(({ tests }) => tests);
    const withTests = new Set(this.tests.map(({ file }) => path.posix.basename(file)));
    this.programs = outlines
      .flatMap((outline) => (isTestPath(outline.path) ? path.posix.basename(outline.path) : []))
      .filter((file) => !withTests.has(file));
  }

  /** Whether it is of a program that reads its cases from data, and so cannot be taken out. */
  hasNoCode(name: string): boolean {
    return this.programs.some((file) => hasTitles(name, [file]));
  }

  /** A case that is read from data has none, even if its name holds the title of some other test. */
  declarationsOf(name: string): TestCode[] {
    return this.hasNoCode(name) ? [] : declarationsOf(name, this.tests);
  }

  /** Whether a class with no test of this name runs one of `tests`, as a subclass does that inherits it. */
  isInherited(name: string, tests: readonly TestCode[]): boolean {
    const fits = ({ titles }: TestCode): boolean => titles.length > 1 && hasTitles(name, titles.slice(-1));
    return (
      tests.some(fits) &&
      // Another class may hand down a test of the same name.
      this.tests.every((test) => !fits(test) || tests.includes(test)) &&
      !this.hasNoCode(name) &&
      this.declarationsOf(name).length === 0
    );
  }
}

/** The line of `test` that a failure's trace goes through. */
export function failingLine({ text }: Outline, { file, own }: TestCode, failure?: Failure): number | undefined {
  const [first, last] = [lineAt(text, own.start), lineAt(text, own.end)];
  const places = new RegExp(`${escapeRegExp(path.posix.basename(file))}:(\\d+)`, 'g');
  return [...(failure?.trace ?? '').matchAll(places)]
    .map(([, number]) => Number(number))
    .find((number) => number >= first && number <= last);
}
