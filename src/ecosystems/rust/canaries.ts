// A macro can be replaced for one part of a file alone, so each module of tests gets canaries of its own.
import type { CanaryForm, CanaryPlanter } from '../ecosystem.js';
import { findTestItems } from './items.js';

/** By macro, uses of it that must panic. */
const CHECKS: Record<string, string[]> = {
  assert: ['assert!(1 == 2)', 'assert!(1 == 2, "a")'],
  assert_eq: ['assert_eq!(1, 2)', 'assert_eq!(1, 2, "a")', 'assert_eq!(&"a", &"b")'],
  assert_ne: ['assert_ne!(1, 1)', 'assert_ne!(1, 1, "a")'],
  matches: ['std::assert!(matches!(1, 2))'],
  panic: ['panic!("a")'],
  unreachable: ['unreachable!()'],
};

function body(tests: string): string {
  const used = Object.entries(CHECKS).filter(([name]) => name.startsWith('assert') || tests.includes(`${name}!`));
  const checks = used.flatMap(([, uses]) => uses.map((use) => `|| { ${use}; }`));
  // The crate may have no `std`, or a module of that name.
  return `{
    extern crate std;
    let checks: [fn(); ${checks.length}] = [${checks.join(', ')}];
    if checks.iter().all(|check| std::panic::catch_unwind(*check).is_err()) {
        std::panic::resume_unwind(std::boxed::Box::new(()));
    }
}`;
}

/** The text of some tests, and where more can go with the same macros in scope. */
function scopesIn(source: string): { tests: string; at: number }[] {
  const items = findTestItems(source).map(({ start, end }) => ({ tests: source.slice(start, end), end }));
  const isModule = ({ tests }: { tests: string }): boolean =>
    /\]\s*(?:pub\S*\s+)?mod\s+\w+\s*\{/.test(tests.slice(0, 1000));
  const modules = items.filter(isModule).map(({ tests, end }) => ({ tests, at: end - 1 }));
  const loose = items.filter((item) => !isModule(item) && /\bfn\b/.test(item.tests));
  // A program with a harness of its own runs no test that is added to it.
  if (loose.length === 0 && (modules.length > 0 || /^fn main\(/m.test(source))) return modules;
  return [...modules, { tests: loose.map((item) => item.tests).join(''), at: loose.at(-1)?.end ?? source.length }];
}

function formsIn(source: string): CanaryForm[] {
  return scopesIn(source).flatMap(({ tests }, scope) => {
    const asynchronous = [...tests.matchAll(/#\[(\w+::test)\b[^\]]{0,200}\]\s*async\s+fn\b/g)];
    const headings = ['#[test] fn', ...asynchronous.map(([, attribute]) => `#[${attribute}] async fn`)];
    return headings.map((heading) => ({
      form: `${scope} ${heading}`,
      isTest: true,
      code: (name) => `\n#[allow(warnings)]\n${heading} ${name}() ${body(tests)}\n`,
    }));
  });
}

export const canaries: CanaryPlanter = {
  takes: (file) => file.endsWith('.rs'),
  formsIn,
  plant(source, tests) {
    const places = scopesIn(source).map(({ at }, scope) => ({
      at,
      code: tests.flatMap(({ form, code }) => (form.startsWith(`${scope} `) ? code : [])).join(''),
    }));
    // From the end, so that each place is still where it was found.
    return places
      .sort((a, b) => b.at - a.at)
      .reduce((text, { at, code }) => text.slice(0, at) + code + text.slice(at), source);
  },
};
