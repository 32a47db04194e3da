// With PYTHONPYCACHEPREFIX set, Python ignores the compiled files of its standard library, so they are compiled ahead.
import type { BuildCache } from '../build-cache.js';

const USUAL =
  `unittest.mock unittest.main argparse asyncio csv dataclasses datetime decimal fractions http.server json logging
  pathlib random runpy sqlite3 statistics subprocess tempfile typing urllib.request uuid xml.etree.ElementTree`.split(
    /\s+/,
  );

export const buildCache: BuildCache = {
  usedBy: /\bpython3? -m (?:unittest|pytest)\b|(?<![\w./-])pytest\b/,
  plan: ({ env: { PYTHONPYCACHEPREFIX: folder } }) =>
    folder
      ? { files: {}, folder, script: `python3 -m pytest --version; python3 -c 'import ${USUAL.join(', ')}'` }
      : null,
};
