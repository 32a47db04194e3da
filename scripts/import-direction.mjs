// The lint rule that holds imports to one direction.
import path from 'node:path';

/** What lies in src/, from the top down. A file may import only from its own row's folder and from later rows. */
export const LAYERS = [
  ['cli', 'index'],
  ['library'],
  ['viewer'],
  ['report', 'init', 'skill'],
  ['explain'],
  ['audit'],
  ['authoring', 'schedule'],
  ['batch'],
  ['trial', 'stats'],
  ['bundle'],
  ['grading'],
  ['task', 'agents'],
  ['gateway'],
  ['models'],
  ['config'],
  ['sandbox', 'telemetry'],
  ['ecosystems'],
  ['repo'],
  ['common'],
  ['guest'],
];

const SOURCES = path.join(import.meta.dirname, '../src');

const folderOf = (file) => file.split(/[/.]/)[0];
const rowOf = (file) => LAYERS.findIndex((row) => row.includes(folderOf(file)));

/** Both paths are from src/. Null if the import is allowed. */
function problemWith(from, to) {
  if (folderOf(from) === folderOf(to)) return null;
  const unplaced = [from, to].find((file) => rowOf(file) === -1);
  if (unplaced) return `${unplaced} is in no layer of scripts/import-direction.mjs.`;
  return rowOf(to) > rowOf(from) ? null : `Imports point one way: ${folderOf(from)} may not import ${folderOf(to)}.`;
}

export const importDirection = {
  meta: { type: 'problem', schema: [] },
  create(context) {
    const from = path.relative(SOURCES, context.filename);
    const check = ({ source }) => {
      // A template's first piece is enough to tell the folder.
      const specifier = source?.value ?? source?.quasis?.[0].value.cooked;
      if (!specifier?.startsWith('.')) return;
      const message = problemWith(from, path.join(path.dirname(from), specifier));
      if (message) context.report({ node: source, message });
    };
    return { 'ImportDeclaration, ExportAllDeclaration, ExportNamedDeclaration, ImportExpression, TSImportType': check };
  },
};
