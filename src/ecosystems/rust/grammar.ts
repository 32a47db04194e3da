import { COMMON_SWAPS, CURRENT_TEST, type Grammar, PROBE_LOG } from '../grammar.js';

const query = `
(function_item name: (_) @name body: (_) @body) @function
(function_item (function_modifiers "const")) @never
([(impl_item type: (_) @name body: (_) @body) (mod_item name: (_) @name body: (_) @body)]) @group
(block) @block
([(const_item (block) @never) (static_item (block) @never) (const_block (block) @never)])

(binary_expression operator: _ @swap)
(compound_assignment_expr operator: _ @swap)
[(boolean_literal) (break_expression) (continue_expression)] @swap
(call_expression function: (field_expression field: (_) @swap))
([(binary_expression (integer_literal) @number) (range_expression (integer_literal) @number)])
(expression_statement [(if_expression !alternative) (call_expression) (assignment_expression) (compound_assignment_expr)]) @removable
(binary_expression left: (_) @inner operator: ["&&" "||" "+" "-"]) @outer
(binary_expression operator: ["&&" "||"] right: (_) @inner) @outer
(unary_expression "!" (_) @inner) @outer

(let_declaration pattern: [(identifier) @local (tuple_pattern (identifier) @local)])
`;

/** Each probe stands alone, so that it works in any module and in a crate with no `std`. */
const block = (code: string): string => `{ extern crate std; ${code} };`;

/** A flag for all crates would have the dependencies compiled again. */
const WITHOUT_LINTS = String.raw`printf '#!/bin/sh\nexec "$@" --cap-lints=allow' >/tmp/lax && chmod +x /tmp/lax && echo /tmp/lax`;

export const grammar: Grammar = {
  parserOf: (file) => (file.endsWith('.rs') ? 'rust' : undefined),
  query,
  wrappers: [],
  testHead: /^\s*#\[(cfg\((all\()?|\w+::)?(rs)?test\b/m,
  swaps: [
    ...COMMON_SWAPS,
    ['break', 'continue'],
    ['any', 'all'],
    ['is_some', 'is_none'],
    ['is_ok', 'is_err'],
    ['starts_with', 'ends_with'],
    ['find', 'rfind'],
    ['trim_start', 'trim_end'],
  ],
  stub: 'todo!()',
  probes: {
    mark: (test) => block(`#[allow(unused_unsafe)] unsafe { std::env::set_var("${CURRENT_TEST}", "${test}") };`),
    // No code runs as a crate loads. What runs outside all tests is a program with a harness of its own.
    hit: (id) =>
      block(
        `use std::io::Write; use std::sync::atomic::{AtomicUsize, Ordering};
static LAST: AtomicUsize = AtomicUsize::new(!0);
let test = std::env::var("${CURRENT_TEST}").unwrap_or_default();
let number = test.parse().unwrap_or(!0);
if number != !0 && LAST.swap(number, Ordering::Relaxed) != number {
let log = std::fs::OpenOptions::new().append(true).create(true).open("${PROBE_LOG}");
let _ = log.and_then(|mut log| log.write_all((test + " ${id}\\n").as_bytes())); }`,
      ),
    define: () => ({ head: '', tail: '' }),
    env: `RUST_TEST_THREADS=1 RUSTC_WORKSPACE_WRAPPER="$(${WITHOUT_LINTS})"`,
  },
  failuresIn: (report) =>
    [...report.matchAll(/^---- (\S+) stdout ----\n([^]*?)\n(?=---- |failures:)/gm)].map(
      ([, name = '', trace = '']) => ({
        titles: [name],
        observed: trace
          .replace(/^thread '.*?'.*? panicked at (\S+:$)?/m, 'panicked:')
          .replace(/, \S+\.rs:\d+:\d+$|^note: run with .*/gm, '')
          .trim(),
        trace,
      }),
    ),
};
