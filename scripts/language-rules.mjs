// The lint rule that keeps what is known of each language in src/ecosystems/.
const TOOLS = String.raw`npm|pnpm|npx|yarn|jest|vitest|mocha|node --test|pip3?|uvx?|poetry|conda|python3?|pytest|unittest|venv
  cargo|rustc|rustup|golang|go (?:test|build|mod)|java|javac|mvn|maven|gradlew?|cmake`;
const FILES = String.raw`node_modules|package(?:-lock)?\.json|__pycache__|__init__|site-packages|pyproject|conftest|go\.(?:mod|sum)|pom\.xml`;
const VARIABLES = String.raw`npm_config_|PYTHON[A-Z]|PIP_|CARGO_|RUSTUP_|GO(?:ROOT|PATH|PROXY|FLAGS|\w*CACHE)|JAVA_|MAVEN_|GRADLE_`;
const EXTENSION = String.raw`(?:py|go|rs|java|kt|rb)`;

const SIGNS = [
  new RegExp(String.raw`(?<![\w-])(?:${TOOLS.replace(/\n */g, '|')}|${FILES})(?![a-z_])`),
  new RegExp(String.raw`\b(?:${VARIABLES})`),
  // As the end of a file's name, or as one of a pattern's choices.
  new RegExp(String.raw`\.${EXTENSION}(?![\w.])|[(|{,]${EXTENSION}[|)},]`),
];

/** The piece of `text` that speaks of a language, its runner or its package manager, if any does. */
export function languageIn(text) {
  const plain = text.replaceAll('\\b', ' ').replaceAll('\\.', '.');
  return SIGNS.map((sign) => sign.exec(plain)?.[0]).find(Boolean);
}

const IMPORTS_ONE_LANGUAGE = /\/ecosystems\/(?!reports\/)[\w-]+\//;

/** Help and errors may name a language as an example. */
const isForPeople = ({ parent }) =>
  ['example', 'summary', 'error'].includes(parent.key?.name) ||
  /Error$/.test(parent.callee?.name ?? '') ||
  parent.callee?.property?.name === 'option';

export const languageRules = {
  meta: { type: 'problem', schema: [] },
  create(context) {
    const check = (node, text) => {
      const found = IMPORTS_ONE_LANGUAGE.exec(text)?.[0] ?? languageIn(text);
      if (found) context.report({ node, message: `"${found}" belongs in src/ecosystems/: ask each of ECOSYSTEMS.` });
    };
    return {
      Literal: (node) => isForPeople(node) || check(node, node.regex?.pattern ?? String(node.value)),
      TemplateElement: (node) => check(node, node.value.raw),
      'Property > Identifier.key': (node) => check(node, node.name),
    };
  },
};
