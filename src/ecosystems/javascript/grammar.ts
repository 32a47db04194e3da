import { stripVTControlCharacters } from 'node:util';
import { z } from 'zod';
import { parseJson } from '../../common/text.js';
import { COMMON_SWAPS, CURRENT_TEST, type Failure, type Grammar, PROBE_LOG } from '../grammar.js';
import { junitFailures } from '../reports/junit-failures.js';

const ANONYMOUS = '[(arrow_function body: (statement_block) @body) (function_expression body: (_) @body)]';
/** A call such as `test("title", () => {})` or `test.each(table)("%s", () => {})`. */
const call = (names: string, capture: string): string => `
(call_expression function: (_) @callee
  arguments: (arguments . [(string (string_fragment) @name) (_)] [(arrow_function body: (_) @body) (function_expression body: (_) @body)])
  (#match? @callee "^(${names})($|[.])")) @${capture}`;

const query = `
([(function_declaration name: (_) @name body: (_) @body) (method_definition name: (_) @name body: (_) @body)]) @function
(variable_declarator name: (identifier) @name value: ${ANONYMOUS}) @function
(assignment_expression left: (member_expression property: (_) @name) right: ${ANONYMOUS}) @function
(class_declaration name: (_) @name body: (_) @body) @group
${call('describe|suite|context', 'group')}
${call('test|it', 'test')}
(statement_block) @block
(hash_bang_line) @preamble

(binary_expression operator: ["<" "<=" ">" ">=" "==" "!=" "===" "!==" "&&" "||" "??" "-"] @swap)
(binary_expression operator: "+" @swap right: (number))
[(true) (false)] @swap
(call_expression function: (member_expression property: (_) @swap))
(number) @number
(if_statement !alternative) @removable
(expression_statement [(call_expression) (assignment_expression) (augmented_assignment_expression) (update_expression)]) @removable
(binary_expression left: (_) @inner operator: ["&&" "||" "??" "+"]) @outer
(binary_expression operator: ["&&" "||" "+"] right: (_) @inner) @outer
(unary_expression operator: "!" argument: (_) @inner) @outer
(ternary_expression [consequence: (_) @inner alternative: (_) @inner]) @outer
(call_expression function: (identifier) arguments: (arguments . (identifier) @inner .)) @outer
(call_expression function: (member_expression object: (_) @inner property: (_) @method)
  (#match? @method "^(trim|replace|to(Lower|Upper)Case|filter|slice|sort|reverse)")) @outer

(import_statement (import_clause . (named_imports (import_specifier (identifier) @name .) @import))) @statement
(import_statement (import_clause . [(identifier) @name (namespace_import (identifier) @name)] .) @import) @statement
(variable_declarator name: [(identifier) @local (array_pattern (identifier) @local)])
`;

const beforeStack = (trace: string): string => trace.split(/^\s*(?:❯|at) /m, 1).join('');

const jestSchema = z.object({
  testResults: z.array(
    z.object({
      assertionResults: z.array(
        z.object({ ancestorTitles: z.array(z.string()), title: z.string(), failureMessages: z.array(z.string()) }),
      ),
    }),
  ),
});

function jestFailures(report: string): Failure[] {
  const files = jestSchema.safeParse(parseJson(report)).data?.testResults ?? [];
  return files
    .flatMap(({ assertionResults }) => assertionResults)
    .flatMap(({ ancestorTitles, title, failureMessages }) =>
      failureMessages
        .slice(0, 1)
        .map(stripVTControlCharacters)
        .map((trace) => ({ titles: [...ancestorTitles, title], observed: beforeStack(trace).trim(), trace })),
    );
}

export const grammar: Grammar = {
  // The parser for TSX reads JavaScript and JSX too.
  parserOf: (file) => (/\.[cm]?ts$/.test(file) ? 'typescript' : /\.([cm]?jsx?|tsx)$/.test(file) ? 'tsx' : undefined),
  query,
  wrappers: ['export_statement', 'lexical_declaration', 'expression_statement', 'await_expression'],
  needsTests: true,
  swaps: [
    ...COMMON_SWAPS,
    ['===', '!=='],
    ['??', '||'],
    ['some', 'every'],
    ['startsWith', 'endsWith'],
    ['indexOf', 'lastIndexOf'],
    ['trimStart', 'trimEnd'],
    ['toLowerCase', 'toUpperCase'],
    ['push', 'unshift'],
    ['floor', 'ceil'],
  ],
  stub: 'throw new Error("Not implemented");',
  probes: {
    mark: (test) => `globalThis.process.env.${CURRENT_TEST} = "${test}";`,
    hit: (block, helper) => `${helper}(${block});`,
    define: (helper) => ({
      head: '// @ts-nocheck',
      tail: `function ${helper}(block) {
  const { process } = globalThis;
  const line = (process?.env?.${CURRENT_TEST} ?? "") + " " + block + "\\n";
  if (${helper}[line]) return;
  ${helper}[line] = true;
  process?.getBuiltinModule?.("node:fs").appendFileSync("${PROBE_LOG}", line);
}`,
    }),
  },
  // node:test wraps the assertion's error in one of its own.
  failuresIn: (report) => [
    ...junitFailures(report, (trace) => beforeStack(trace).replace(/\] \{\n\s*(code|failureType): [^]*/, '')),
    ...jestFailures(report),
  ],
};
