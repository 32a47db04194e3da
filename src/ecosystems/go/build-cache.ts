// Go finds what it has compiled by a digest of the sources, so no entry can stand in for a patched file.
import type { BuildCache } from '../build-cache.js';
import { hostedImportsIn } from './imports.js';

const USABLE = '{{if not (or .Error .DepsErrors)}}{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}}{{end}}{{end}}';

const isIn = (modules: readonly string[], name: string): boolean =>
  modules.some((module) => `${name}/`.startsWith(`${module}/`));

export const buildCache: BuildCache = {
  usedBy: /(?<![\w./-])go test\b[^;&|\n]*/,
  reads: /\.go$|(^|\/)go\.(mod|sum|work|work\.sum)$/,
  plan({ files, call, env }) {
    const manifests = [...files].filter(([file]) => !file.endsWith('.go'));
    const own = manifests.flatMap(([, text]) => /^module\s+"?([^\s"]+)/m.exec(text)?.[1] ?? []);
    const required = manifests.flatMap(([, text]) => text.match(/[^\s"]+(?="?[ \t]+v\d)/g) ?? []);
    // An import that no module provides cannot be compiled, and would only make the plans of past commits differ.
    const imported = [...files.values()]
      .flatMap(hostedImportsIn)
      .filter((name) => isIn(required, name) && !isIn(own, name));
    const flags = call.match(/(?<=\s)-(?:race|trimpath|tags[= ][\w,]+)(?=\s|$)/g)?.join(' ') ?? '';
    // All of the standard library, so that tasks which import different parts of it still share one cache.
    const script = `mkdir warm && {
        echo 'package warm'
        go list ${flags} -e -f '${USABLE}' std ${[...new Set(imported)].sort().join(' ')} |
          grep -Ev '(^|/)(internal|vendor)(/|$)|^plugin$' | sed 's/.*/import _ "&"/'
        printf 'import "testing"\\nfunc TestWarm(*testing.T) {}\\n'
      } >warm/warm_test.go && go test ${flags} ./warm`;
    return { files: Object.fromEntries(manifests), script, folder: env.GOCACHE ?? `${env.XDG_CACHE_HOME}/go-build` };
  },
};
