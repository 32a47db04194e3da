// Builds what runs on the host: the library, file for file, and the command, bundled so that it starts quickly.
import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { noticesFor } from './notices.mjs';

const FOR_NODE = { platform: 'node', target: 'node20', format: 'esm', logLevel: 'warning' };

/** esbuild keeps all of a namespace that is imported by name, and most of zod's is translations. */
const zodAsUsed = {
  name: 'zod-as-used',
  setup({ onLoad }) {
    onLoad({ filter: /\.ts$/ }, ({ path }) => ({
      loader: 'ts',
      contents: readFileSync(path, 'utf8').replace(/^import \{ z \} from 'zod'/m, "import * as z from 'zod'"),
    }));
  },
};

/** dockerode loads gRPC and SSH at once, though only BuildKit and remote daemons need them. Here they load when called. */
const dockerodeAsUsed = {
  name: 'dockerode-as-used',
  setup({ onLoad }) {
    onLoad({ filter: /node_modules\/(dockerode\/lib\/session|docker-modem\/lib\/ssh)\.js$/ }, ({ path }) => ({
      contents: `module.exports = (...args) => require('${path.split('node_modules/').at(-1)}')(...args);`,
    }));
  },
};

const library = build({
  ...FOR_NODE,
  entryPoints: readdirSync('src', { recursive: true })
    .filter((file) => file.endsWith('.ts') && !/^(cli|report\/viewer\/app)\//.test(file))
    .map((file) => `src/${file}`),
  outdir: 'dist',
});

// Each `import()` begins a chunk. All lie two folders down, where `shipped` expects to be.
const command = build({
  ...FOR_NODE,
  entryPoints: ['src/cli/main.ts'],
  outdir: 'dist/cli',
  bundle: true,
  splitting: true,
  external: ['dockerode/lib/*', 'docker-modem/lib/*', 'protobufjs', 'systeminformation'],
  banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
  plugins: [zodAsUsed, dockerodeAsUsed],
  legalComments: 'none',
  metafile: true,
});

const [{ metafile }] = await Promise.all([command, library]);
const commonJsChunk = Object.values(metafile.outputs).find(
  ({ entryPoint }) => metafile.inputs[entryPoint]?.format === 'cjs',
);
if (commonJsChunk)
  throw new Error(`import() would lose the named exports of ${commonJsChunk.entryPoint}. Make it external.`);
writeFileSync('dist/cli/LICENSES.txt', `${noticesFor(Object.keys(metafile.inputs))}\n`);
