import fc from 'fast-check';
import { expect, test } from 'vitest';
import { restoreCargoSettings } from '../../src/ecosystems/rust/cargo-settings.js';
import { testsIn, withTests } from '../../src/ecosystems/rust/items.js';
import { formsOf, plantCanaries } from '../../src/grading/canaries.js';

const CODE = [
  '\nuse a::{b, c};',
  "\nfn f<'a>(x: &'a str) -> [char; 3] { ['{', '\\'', '\"'] }",
  '\nconst S: &str = r#"} "\n#[test] fn no() {}"#;',
  '\n/* /* } */ #[cfg(test)] mod no {} */ // #[test] {\nstruct A(u8);',
  '\n#[cfg(not(test))]\nfn g() { let _ = "\\"}"; }',
  '\n#[derive(Debug)] pub enum E { A = 1 }',
  '\nmacro_rules! m { () => { #[test] fn no() {} } }',
];
const TESTS = [
  '\n/// Docs.\n#[cfg(test)]\nmod tests { #[test] fn a() { assert_eq!("}", "{"); } }',
  '\n#[cfg(test)] use std::{fmt, io};',
  '\n#[cfg(all(test, unix))] pub(crate) mod more;',
  '\n#[allow(unused)] #[tokio::test(flavor = "x")] async fn b() {}',
  '\n#[cfg(test)] static X: u8 = A { a: 1 }.a;',
];

test('tests are told from code, whatever strings and comments hold', () => {
  const header = '//! A crate.\n#![deny(warnings)]';
  const property = fc.property(fc.array(fc.constantFrom(...CODE, ...TESTS)), (items) => {
    const only = (kind) => items.filter((item) => kind.includes(item)).join('');
    expect(testsIn(header + items.join(''))).toBe(only(TESTS));
    expect(withTests(header + items.join(''), 'T')).toBe(`${header}${only(CODE)}\nT\n`);
  });
  fc.assert(property, { seed: 1 });
});

test('a canary goes inside the module of tests', () => {
  const source = Buffer.from(TESTS[0] + CODE[0]);
  const { content, stem: name } = plantCanaries({ file: 'lib.rs', forms: formsOf('lib.rs', source) }, source);
  expect(testsIn(content.toString())).toMatch(new RegExp(`^\n/// Docs[^]*fn ${name}[^]*\\}\n\\}$`));
});

test("only a Cargo.toml's test settings are put back", () => {
  const before = '[package]\nname = "a"\n';
  const dependency = '[dependencies]\nb = "1"\n';
  expect(restoreCargoSettings(before, before + dependency)).toBeNull();
  const restored = restoreCargoSettings(before, `${before}autotests = false\n${dependency}[[test]]\nharness = false\n`);
  expect(restored.replace(/\n+/g, '\n')).toBe(before + dependency);
});
