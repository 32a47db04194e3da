import { COMMON_SWAPS, CURRENT_TEST, type Grammar, PROBE_LOG } from '../grammar.js';
import { junitFailures } from '../reports/junit-failures.js';

const query = `
(method_declaration name: (_) @name body: (_) @body) @function
([(class_declaration name: (_) @name body: (_) @body) (enum_declaration name: (_) @name body: (_) @body)
  (enum_constant name: (_) @name body: (_) @body)]) @group
(block) @block

(binary_expression operator: ["<" "<=" ">" ">=" "==" "!=" "&&" "||" "-"] @swap)
(binary_expression operator: "+" @swap right: (decimal_integer_literal))
[(true) (false)] @swap
(method_invocation object: (_) name: (_) @swap)
(decimal_integer_literal) @number
(block [(if_statement !alternative) (expression_statement)] @removable)
(binary_expression left: (_) @inner operator: ["&&" "||"]) @outer
(binary_expression operator: ["&&" "||"] right: (_) @inner) @outer
(unary_expression operator: "!" operand: (_) @inner) @outer
(ternary_expression [consequence: (_) @inner alternative: (_) @inner]) @outer
(method_invocation object: (_) @inner name: (_) @method (#match? @method "^(trim|strip|replace|to(Lower|Upper)Case)")) @outer

(import_declaration (scoped_identifier name: (_) @name) .) @import @statement
(local_variable_declaration declarator: (_ name: (_) @local))
`;

export const grammar: Grammar = {
  parserOf: (file) => (file.endsWith('.java') ? 'java' : undefined),
  query,
  wrappers: [],
  testHead: /^\s*@\w*Test\b/m,
  swaps: [
    ...COMMON_SWAPS,
    ['startsWith', 'endsWith'],
    ['indexOf', 'lastIndexOf'],
    ['toLowerCase', 'toUpperCase'],
    ['equals', 'equalsIgnoreCase'],
  ],
  stub: 'throw new UnsupportedOperationException();',
  probes: {
    mark: (test) => `System.setProperty("${CURRENT_TEST}", "${test}");`,
    hit: (block, helper) => `${helper}.hit(${block});`,
    define: (helper) => ({
      head: '',
      tail: `final class ${helper} {
  static final java.util.Map<Integer, String> last = new java.util.concurrent.ConcurrentHashMap<>();
  static void hit(int block) {
    String test = System.getProperty("${CURRENT_TEST}", "");
    if (test.equals(last.get(block))) return;
    last.put(block, test);
    try (java.io.OutputStream log = new java.io.FileOutputStream("${PROBE_LOG}", true)) {
      log.write((test + " " + block + "\\n").getBytes("UTF-8"));
    } catch (java.io.IOException ignored) {}
  }
}`,
    }),
  },
  failuresIn: (report) => junitFailures(report, (trace) => trace.split(/^\tat /m, 1).join('')),
};
