// Builds the viewer's app into one script and one style sheet, which every page then holds inline.
import { mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { build } from 'esbuild';

/** The app shares some wording with the host. What else such a file imports is left out, unless the app uses it. */
const onlyWhatIsUsed = {
  name: 'only-what-is-used',
  setup({ onResolve }) {
    onResolve({ filter: /^(node:|\.\.?\/.*\.js$)/ }, ({ path: name, importer, resolveDir }) => {
      if (/node_modules|viewer\/app\//.test(path.relative('.', importer))) return undefined;
      if (name.startsWith('node:')) return { path: name, external: true, sideEffects: false };
      return { path: path.join(resolveDir, name.replace(/js$/, 'ts')), sideEffects: false };
    });
  },
};

const { outputFiles, metafile } = await build({
  entryPoints: { app: 'src/report/viewer/app/main.tsx' },
  outdir: 'dist/viewer',
  bundle: true,
  minify: true,
  format: 'iife',
  target: ['chrome111', 'firefox115', 'safari16.4'],
  define: { 'process.env.NODE_ENV': '"production"' },
  plugins: [onlyWhatIsUsed],
  legalComments: 'none',
  metafile: true,
  write: false,
  logLevel: 'warning',
});

/** @type {(dir: string) => string} */
function noticeOf(dir) {
  const { name, version } = JSON.parse(readFileSync(path.join(dir, 'package.json'), 'utf8'));
  const file = readdirSync(dir).find((entry) => /^licen[cs]e/i.test(entry));
  if (file === undefined) throw new Error(`${name} is bundled into the viewer, but has no licence file.`);
  return `${name} ${version}\n\n${readFileSync(path.join(dir, file), 'utf8').replaceAll('\r', '').trim()}`;
}

const { inputs, imports } = metafile.outputs['dist/viewer/app.js'];
if (imports.length > 0) throw new Error(`The viewer's app uses ${imports[0].path}, which no browser has.`);
const packages = Object.keys(inputs).flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []);
const notices = `/*! This page holds these libraries.\n\n${[...new Set(packages)].sort().map(noticeOf).join('\n\n---\n\n')}\n*/\n`;

mkdirSync('dist/viewer', { recursive: true });
for (const { path: file, text } of outputFiles) {
  // Inside a <script>, "<!--" changes how HTML looks for the end. It occurs only in strings and patterns.
  const inline = file.endsWith('.js') ? notices + text.replaceAll('<!--', '\\x3c!--') : text;
  if (/<\/(script|style)/i.test(inline)) throw new Error(`${file} would end its own element.`);
  writeFileSync(file, inline);
}
