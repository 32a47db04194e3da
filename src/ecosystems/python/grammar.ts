import { COMMON_SWAPS, CURRENT_TEST, type Failure, type Grammar, PROBE_LOG } from '../grammar.js';
import { junitFailures } from '../reports/junit-failures.js';

const query = `
(function_definition name: (_) @name body: (_) @body) @function
(function_definition body: (block . (expression_statement (string)) @doc))
(class_definition name: (_) @name body: (_) @body) @group
(block) @block
(match_statement body: (_) @never)
(module . (comment)* . (expression_statement (string)) @preamble)
(future_import_statement) @preamble

(comparison_operator operators: _ @swap)
(boolean_operator operator: _ @swap)
(binary_operator operator: _ @swap right: [(integer) (call function: (identifier))])
[(true) (false) (break_statement) (continue_statement)] @swap
(call function: [(identifier) @swap (attribute attribute: (_) @swap)])
(integer) @number
(if_statement !alternative) @removable
(expression_statement [(call) (augmented_assignment) (assignment left: [(attribute) (subscript)])]) @removable
(boolean_operator (_) @inner) @outer
(not_operator argument: (_) @inner) @outer
(conditional_expression . (_) @inner) @outer
(assignment right: (call function: (identifier) arguments: (argument_list . (identifier) @inner .)) @outer)
(call function: (attribute object: (_) @inner attribute: (_) @method) (#match? @method "strip$|^(lower|upper|casefold|replace|copy)$")) @outer

(import_statement name: [(dotted_name . (identifier) @name .) (aliased_import alias: (_) @name)] @import) @statement
(import_from_statement name: [(dotted_name (identifier) @name) (aliased_import alias: (_) @name)] @import) @statement
(assignment left: [(identifier) @local (pattern_list (identifier) @local)])
(for_statement left: [(identifier) @local (pattern_list (identifier) @local)])
`;

/** pytest starts with the test's arguments, and marks the lines of the last error with an E. */
function observedByPytest(trace: string): string {
  const [head = ''] = trace.split(/^[ >]/m, 1);
  const values = head.split('\n').filter((line) => /^\w+ = /.test(line) && !/= <.*>$/.test(line));
  const error = trace.match(/(?:^E.*\n?)+/gm)?.at(-1) ?? '';
  return [...values, ...error.split('\n').map((line) => line.replace(/^E/, ''))]
    .filter((line) => !/^ +\+ +(where|and) /.test(line))
    .map((line) => line.replace(new RegExp(`^ {0,${Math.max(0, error.slice(1).search(/\S/))}}`), ''))
    .join('\n');
}

function unittestFailures(report: string): Failure[] {
  const blocks = report.matchAll(/^(?:FAIL|ERROR): (\w+) .*\n(?:.*\n)??-{70}\n([^]*?)\n(?=[=-]{70})/gm);
  return [...blocks].map(([, name = '', trace = '']) => ({
    titles: [name],
    observed: trace.replace(/^[^]*\n {2}File ".*\n(?: {4}.*\n)*/, '').trim(),
    trace: trace.replaceAll('", line ', ':'),
  }));
}

export const grammar: Grammar = {
  parserOf: (file) => (file.endsWith('.py') ? 'python' : undefined),
  query,
  wrappers: ['decorated_definition'],
  testHead: /\bdef test/,
  swaps: [
    ...COMMON_SWAPS,
    ['and', 'or'],
    ['True', 'False'],
    ['is', 'is not'],
    ['in', 'not in'],
    ['any', 'all'],
    ['break', 'continue'],
    ['startswith', 'endswith'],
    ['lstrip', 'rstrip'],
    ['find', 'rfind'],
    ['partition', 'rpartition'],
    ['lower', 'upper'],
  ],
  stub: 'raise NotImplementedError',
  probes: {
    mark: (test, helper) => `${helper}_os.environ["${CURRENT_TEST}"] = "${test}"`,
    hit: (block, helper) => `${helper}(${block})`,
    // Tests may replace any function of `os`, so those that it needs are taken at once.
    define: (helper) => ({
      head: `import os as ${helper}_os
def ${helper}(block, seen=set(), env=${helper}_os.environ, write=${helper}_os.write, log=${helper}_os.open("${PROBE_LOG}", ${helper}_os.O_WRONLY | ${helper}_os.O_APPEND | ${helper}_os.O_CREAT)):
    line = "%s %d\\n" % (env.get("${CURRENT_TEST}", ""), block)
    if line not in seen:
        seen.add(line)
        write(log, line.encode())`,
      tail: '',
    }),
  },
  only: (names) => `PYTEST_ADDOPTS="$PYTEST_ADDOPTS -k '${names.join(' or ')}'"`,
  failuresIn: (report) => [...junitFailures(report, observedByPytest), ...unittestFailures(report)],
};
