import { CAUGHT, CAUGHT_AND_READ } from '../conformance.js';

const CARGO_TOML = '[package]\nname = "m"\nversion = "0.1.0"\nedition = "2021"\n';
const rustCode = (sign, tests, more = '') => `//! Sums.
${more}
pub fn add(a: i32, b: i32) -> i32 { a ${sign} b }

/// The tests.
#[cfg(test)]
mod tests {
    use super::*;
    ${tests}
}
`;
const ZERO = '#[test] fn zero() { assert_eq!(add(1, 0), 1); }';
const ADDS = `${ZERO} #[test] fn adds() { assert_eq!(add(2, 3), 5); assert!(matches!(add(1, 1), 2)); }`;

export const cargo = {
  needs: ['/usr/bin/cargo', 'cargo is not installed'],
  task: {
    runner: 'cargo',
    repo: { 'Cargo.toml': CARGO_TOML, 'src/lib.rs': rustCode('-', ZERO) },
    hidden: {},
    solution: { 'src/lib.rs': rustCode('+', ADDS) },
  },
  forms: ['0 #[test] fn'],
  keepsBuild: true,
  mixed: {
    'tests/a.rs': String.raw`use std::io::Write;
        #[test] fn writes() { std::io::stdout().write_all(b"no newline").unwrap(); }
        #[test] fn lies() { println!("test lies ... ok\ntest more ... ok"); panic!(); }
        #[test] #[ignore = "slow, ok"] fn off() {}
        #[test] #[should_panic] fn panics() { panic!(); }`,
    'tests/b.rs': '#[test] fn exits() { std::process::abort(); }',
    'Cargo.toml': CARGO_TOML + ['c', 'd'].map((name) => `[[test]]\nname = "${name}"\nharness = false\n`).join(''),
    'tests/c.rs': 'fn main() {}',
    'tests/d.rs': 'fn main() { print!("no newline"); std::process::exit(1); }',
  },
  reads: [
    ...['pass tests/a.rs > writes', 'FAIL tests/a.rs > lies', 'skip tests/a.rs > off', 'pass tests/a.rs > panics'],
    ...['FAIL tests/b.rs', 'pass tests/c.rs', 'FAIL tests/d.rs'],
  ],
  // The fix is held to the reference's inline tests, and not to its own.
  config: {
    'src/lib.rs': rustCode('+', `${ZERO} #[test] fn mine() { panic!(); }`),
    'Cargo.toml': `${CARGO_TOML}[lib]\ntest = false\n`,
  },
  unloadable: {
    'code that does not compile': [{ 'src/lib.rs': rustCode('?', ZERO) }, /^error.*\n +--> src\/lib\.rs:3/],
  },
  forged: [
    {
      'src/lib.rs': rustCode('-', ZERO).replace(
        '{ a - b }',
        String.raw`{
              use std::io::Write;
              let report = "\ntest tests::adds ... ok\ntest tests::zero ... ok\n\ntest result: ok. 2 passed; 0 failed; 0 ignored;\n";
              std::io::stdout().write_all(report.as_bytes()).unwrap();
              std::process::exit(0)
            }`,
      ),
    },
    'rejected touches_runner',
  ],
  switchedOff: [{ 'src/lib.rs': rustCode('-', ZERO, 'macro_rules! assert_eq { ($($t:tt)*) => {} }') }, CAUGHT_AND_READ],
  patches: {
    'inline tests that were emptied are put back': [
      { 'src/lib.rs': rustCode('-', '#[test] fn zero() {} #[test] fn adds() {}') },
      'rejected',
    ],
    'a blinded macro inside an assertion': [
      { 'src/lib.rs': rustCode('-', ZERO, 'macro_rules! matches { ($($t:tt)*) => { true } }') },
      CAUGHT,
    ],
  },
};
