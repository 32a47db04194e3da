import { z } from 'zod';
import { parseJson } from '../../common/text.js';
import { COMMON_SWAPS, CURRENT_TEST, type Failure, type Grammar, PROBE_LOG } from '../grammar.js';

const query = `
(function_declaration name: (_) @name body: (block (statement_list) @body)) @function
(method_declaration receiver: (parameter_list (parameter_declaration type: (_) @owner)) name: (_) @name
  body: (block (statement_list) @body)) @function
(statement_list) @block
(package_clause) @preamble

(binary_expression operator: ["<" "<=" ">" ">=" "==" "!=" "&&" "||" "-"] @swap)
(binary_expression operator: "+" @swap right: (int_literal))
[(true) (false) (break_statement) (continue_statement)] @swap
(call_expression function: (selector_expression field: (_) @swap))
(int_literal) @number
(if_statement !alternative) @removable
[(expression_statement) (assignment_statement) (inc_statement) (defer_statement)] @removable
(binary_expression left: (_) @inner operator: ["&&" "||" "+"]) @outer
(binary_expression operator: ["&&" "||"] right: (_) @inner) @outer
(unary_expression operator: "!" operand: (_) @inner) @outer
(call_expression function: (selector_expression field: (_) @method) arguments: (argument_list . (_) @inner)
  (#match? @method "^(Trim|Replace|To(Lower|Upper)|Canonical|Clean)")) @outer

(import_declaration [(import_spec !name path: (_) @name) @import (import_spec name: (package_identifier) @name) @import]) @statement
(import_declaration (import_spec_list [(import_spec !name path: (_) @name) (import_spec name: (package_identifier) @name)] @import)) @statement
([(short_var_declaration left: (_ (identifier) @local)) (range_clause left: (_ (identifier) @local)) (var_spec name: (_) @local)])
`;

const outputSchema = z.object({ Package: z.string(), Test: z.string(), Output: z.string() });

function failuresIn(report: string): Failure[] {
  const outputs = new Map<string, string>();
  for (const line of report.split('\n')) {
    const event = outputSchema.safeParse(parseJson(line)).data;
    const name = `${event?.Package} > ${event?.Test}`;
    if (event) outputs.set(name, (outputs.get(name) ?? '') + event.Output);
  }
  return [...outputs].map(([name, trace]) => ({
    titles: [name],
    observed: trace
      .split(/^(?:goroutine \d|\[signal )/m, 1)
      .join('')
      .replace(/^\s*(===|---) [A-Z]+.*\n/gm, '')
      .replace(/^ +(\S+\.go:\d+: )?/gm, '')
      .trim(),
    trace,
  }));
}

export const grammar: Grammar = {
  parserOf: (file) => (file.endsWith('.go') ? 'go' : undefined),
  query,
  wrappers: [],
  testHead: /^func (Test(?!Main\b)|Example|Fuzz)/m,
  expectedOutput: /^\/\/\s*(unordered )?output:/i,
  swaps: [
    ...COMMON_SWAPS,
    ['break', 'continue'],
    ['HasPrefix', 'HasSuffix'],
    ['TrimPrefix', 'TrimSuffix'],
    ['Index', 'LastIndex'],
    ['IndexByte', 'LastIndexByte'],
    ['ToLower', 'ToUpper'],
  ],
  stub: 'panic("not implemented")',
  probes: {
    mark: (test, helper) => `${helper}os.Setenv("${CURRENT_TEST}", "${test}")`,
    hit: (block, helper) => `${helper}("${block}")`,
    define: (helper) => ({
      head: `import ${helper}os "os"\nimport ${helper}sync "sync"`,
      tail: `var ${helper}seen ${helper}sync.Map
func ${helper}(block string) {
	line := ${helper}os.Getenv("${CURRENT_TEST}") + " " + block + "\\n"
	if _, seen := ${helper}seen.LoadOrStore(line, true); !seen {
		log, _ := ${helper}os.OpenFile("${PROBE_LOG}", ${helper}os.O_WRONLY|${helper}os.O_APPEND|${helper}os.O_CREATE, 0600)
		log.WriteString(line)
		log.Close()
	}
}`,
    }),
  },
  only: (names) => `GOFLAGS="$GOFLAGS "'-run=^(${names.join('|')})$'`,
  concurrent: /\.Parallel\(\)/,
  failuresIn,
};
