// Unpacks packages of conda-forge, with no package manager and none of their scripts.
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { execa } from 'execa';
import tar from 'tar-fs';
import { HostError } from '../common/errors.js';

/** Prints the files of a package whose sum is right. Unlike Node 20, Python honours the host's proxy and reads a zip. */
const DOWNLOAD = `
import hashlib, io, sys, urllib.request, zipfile
url, digest = sys.argv[1:]
data = urllib.request.urlopen(url, timeout=120).read()
if hashlib.sha256(data).hexdigest() != digest: sys.exit("Its SHA-256 is not the pinned one.")
package = zipfile.ZipFile(io.BytesIO(data))
sys.stdout.buffer.write(package.read(next(name for name in package.namelist() if name.startswith("pkg-"))))`;

async function download(name: string, digest: string): Promise<Uint8Array> {
  const server = (process.env.CONDA_CHANNEL_ALIAS || 'https://conda.anaconda.org').replace(/\/$/, '');
  const url = `${server}/conda-forge/${name}.conda`;
  const python = await execa('python3', ['-I', '-c', DOWNLOAD, url, digest], {
    stdin: 'ignore',
    encoding: 'buffer',
    stripFinalNewline: false,
    reject: false,
  });
  if (!python.failed) return python.stdout;
  const said = Buffer.from(python.stderr ?? '').toString();
  throw new HostError(
    `conda-forge's ${name} cannot be downloaded.\n${said.trim().split('\n').at(-1) || python.originalMessage}`,
    'Run "trialbox agent install" with python3 on PATH, while conda.anaconda.org or a mirror at $CONDA_CHANNEL_ALIAS can be reached.',
  );
}

/** `placeOf` gives each file's place in `dir`, or null to leave it out. */
export async function unpackConda(
  pins: Readonly<Record<string, string>>,
  dir: string,
  placeOf: (file: string) => string | null,
): Promise<void> {
  const zstd = new (await import('zstddec/stream')).ZSTDDecoder();
  await zstd.init();
  for (const [name, digest] of Object.entries(pins)) {
    const files = tar.extract(dir, {
      map: (header) => Object.assign(header, { name: placeOf(header.name) ?? '' }),
      ignore: (_, header) => header?.name === '',
    });
    await pipeline(Readable.from(zstd.decodeStreaming([await download(name, digest)])), files);
  }
}
