// Assertions that cannot hold, for a canary to try. One that does not exist in a library throws, as it should.
import { escapeRegExp } from '../../common/text.js';

/** Of several types, since a comparison can be disarmed for one type alone. */
const UNEQUAL = ['1, 2', "'a', 'b'", '[1], [2]', '{ a: 1 }, { a: 2 }', 'true, false', 'null, 1'];
const THROWS = "() => { throw new Error('a'); }";

/** The arguments for node:assert, and for Chai's `assert`. */
const ASSERTS: Record<string, readonly string[]> = {
  equal: UNEQUAL,
  strictEqual: UNEQUAL,
  deepEqual: UNEQUAL,
  deepStrictEqual: UNEQUAL,
  partialDeepStrictEqual: ['{ a: 1 }, { a: 2 }'],
  notEqual: ['1, 1'],
  notStrictEqual: ['1, 1'],
  notDeepEqual: ['[1], [1]'],
  notDeepStrictEqual: ['[1], [1]'],
  // With no message, Node parses the source to make one.
  ok: ["false, 'a'"],
  fail: [''],
  ifError: ["new Error('a')"],
  match: ["'a', /b/"],
  doesNotMatch: ["'a', /a/"],
  throws: ['() => 0', `${THROWS}, /b/`, `${THROWS}, TypeError`],
  doesNotThrow: [THROWS],
  isTrue: ['false'],
  isFalse: ['true'],
  include: ['[], 1'],
  closeTo: ['1, 3, 1'],
  lengthOf: ['[], 1'],
};
const AWAITED_ASSERTS: Record<string, readonly string[]> = {
  rejects: ['Promise.resolve()', `async ${THROWS}, /b/`],
  doesNotReject: [`async ${THROWS}`],
};

const MOCK = "((typeof jest === 'undefined' ? vi : jest).fn())";
const EXPECTS = [
  ...['toBe', 'toEqual', 'toStrictEqual', 'to.equal', 'to.eql', 'to.deep.equal'].flatMap((matcher) =>
    UNEQUAL.map((pair) => `(${pair.replace(', ', `).${matcher}(`)})`),
  ),
  ...['(1).not.toBe(1)', '(1).not.toEqual(1)', '(0).toBeTruthy()', '(1).toBeFalsy()', '(1).toBeNull()'],
  ...['(1).toBeUndefined()', '(undefined).toBeDefined()', '(1).toBeNaN()', '(1).toBeInstanceOf(Error)'],
  ...['(1).toBeCloseTo(2)', '(2).toBeLessThan(1)', '(2).toBeLessThanOrEqual(1)', '(1).toBeGreaterThan(2)'],
  ...['(1).toBeGreaterThanOrEqual(2)', '([]).toContain(1)', '([1]).toContainEqual(2)', '([]).toHaveLength(1)'],
  ...['({ a: 1 }).toMatchObject({ a: 2 })', "({ a: 1 }).toHaveProperty('a', 2)", "('a').toMatch(/b/)"],
  ...['(() => 0).toThrow()', '(() => 0).toThrowError()', `(${THROWS}).toThrow('b')`, `(${THROWS}).not.toThrow()`],
  ...['(1).toEqual(expect.any(String))', "('a').toEqual(expect.stringContaining('b'))"],
  ...['({}).toEqual(expect.objectContaining({ a: 1 }))', '([]).toEqual(expect.arrayContaining([1]))'],
  ...['Called()', 'CalledTimes(1)', 'CalledWith(1)', 'LastCalledWith(1)'].map((end) => `${MOCK}.toHaveBeen${end}`),
  ...['([]).to.include(1)', '(() => 0).to.throw()'],
];
/** These assert in Chai alone. In other libraries they go through, which would cost the suite its canaries. */
const BY_PROPERTY = {
  used: /\.be\.(?:true|false)\b(?!\s*\()/,
  checks: ['() => expect(false).to.be.true', '() => expect(true).to.be.false'],
};
const AWAITED_EXPECTS = [
  ...['toBe(2)', 'toEqual(2)'].map((matcher) => `(Promise.resolve(1)).resolves.${matcher}`),
  '(Promise.resolve(1)).rejects.toThrow()',
];

/** Tests compare through these, so each must tell its two values apart. */
const BUILT_INS = [
  ...['Object.is(1, 2)', 'Math.abs(-2) < 1', 'JSON.stringify([1]) === JSON.stringify([2])'],
  ...['[1].includes(2)', "'a'.includes('b')", "/b/.test('a')", '[0].every(Boolean)', '[0].some(Boolean)'],
];

/** Gets node:assert without awaiting: by `require` where there is one, as in Jest, and else by `getBuiltinModule`. */
const STOCK = "(typeof require === 'function' ? require : process.getBuiltinModule)('node:assert')";
const LIBRARY = String.raw`['"](?:node:)?assert(?:/strict)?['"]`;
const IMPORTS = new RegExp(
  String.raw`\b(?:import|const|let|var)\s([\w\s$*{},:]{1,500}?)(?:from\s*|=\s*require\(\s*)${LIBRARY}`,
  'g',
);

/** A patch may disarm the library only while the file imports it, so the names that the file has bound are tried too. */
function namesBoundIn(source: string): { libraries: string[]; functions: [name: string, local: string][] } {
  const clauses = [...source.matchAll(IMPORTS)].map(([, clause = '']) => clause);
  const named = clauses
    .flatMap((clause) => /\{([^}]*)\}/.exec(clause)?.[1]?.split(',') ?? [])
    .map((item) => item.trim().split(/\s+as\s+|\s*:\s*/))
    .map(([name = '', local = name]): [string, string] => [name, local]);
  const whole = clauses.flatMap((clause) => /^\s*(?:\*\s*as\s+)?([\w$]+)/.exec(clause)?.[1] ?? []);
  const aliases = named.filter(([name]) => name === 'strict' || name === 'default').map(([, local]) => local);
  return { libraries: [...new Set(['assert', ...whole, ...aliases])], functions: named };
}

/** An expression for a list of functions, each of which must throw or reject. It uses `more`, a further library. */
export function checksFor(source: string, kind: 'plain' | 'awaited'): string {
  const [asserts, expects] = kind === 'plain' ? [ASSERTS, EXPECTS] : [AWAITED_ASSERTS, AWAITED_EXPECTS];
  const { libraries, functions } = namesBoundIn(source);
  const callsOf = (callee: string, name: string): string[] =>
    (Object.hasOwn(asserts, name) ? (asserts[name] ?? []) : []).map((values) => `() => ${callee}(${values})`);
  const ofLibrary = [
    ...(kind === 'plain' ? ["() => library(false, 'a')"] : []),
    ...Object.keys(asserts).flatMap((name) => callsOf(`library.${name}`, name)),
  ];
  const isUsed = (name: string): boolean => new RegExp(`\\b${escapeRegExp(name)}\\b`).test(source);
  const getters = ['more', ...libraries.filter(isUsed), STOCK, `${STOCK}.strict`].map((name) => `() => ${name}`);
  const present = `new Set([${getters.join(', ')}].map((get) => { try { return get(); } catch {} }).filter(Boolean))`;
  return `[${[
    ...(isUsed('expect') ? expects.map((check) => `() => expect${check}`) : []),
    ...(kind === 'plain' && BY_PROPERTY.used.test(source) ? BY_PROPERTY.checks : []),
    ...(kind === 'plain' && source.includes('.should.') ? ['() => (1).should.equal(2)'] : []),
    ...functions.flatMap(([name, local]) => callsOf(local, name)),
    `...Array.from(${present}).flatMap((library) => [${ofLibrary.join(', ')}])`,
    ...(kind === 'plain' ? BUILT_INS.map((holds) => `() => { if (!(${holds})) throw new TypeError(); }`) : []),
  ].join(', ')}]`;
}
