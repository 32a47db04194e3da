// Builds the viewer's app into one script and one style sheet, which every page then holds inline.
import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { build } from 'esbuild';
import { noticesFor } from './notices.mjs';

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
  entryPoints: { app: 'src/viewer/app/main.tsx' },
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

const { inputs, imports } = metafile.outputs['dist/viewer/app.js'];
if (imports.length > 0) throw new Error(`The viewer's app uses ${imports[0].path}, which no browser has.`);
const notices = `/*! This page holds these libraries.\n\n${noticesFor(Object.keys(inputs))}\n*/\n`;

mkdirSync('dist/viewer', { recursive: true });
for (const { path: file, text } of outputFiles) {
  // Inside a <script>, "<!--" changes how HTML looks for the end. It occurs only in strings and patterns.
  const inline = file.endsWith('.js') ? notices + text.replaceAll('<!--', '\\x3c!--') : text;
  if (/<\/(script|style)/i.test(inline)) throw new Error(`${file} would end its own element.`);
  writeFileSync(file, inline);
}
