// A package registry on the loopback, with packages that are made here.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, readdirSync } from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { execa } from 'execa';
import { cachedFolder } from '../../src/common/cache.js';
import { tempDir, writeFiles } from './files.js';

/** A release of a real package manager, fetched once with the host's npm. */
export async function packageManager(release) {
  const dir = await cachedFolder('test-tools', release.replace(/\W/g, '-'), (draft) =>
    execa('npm', ['pack', release, '--loglevel=error'], { cwd: draft }),
  );
  return readFileSync(path.join(dir, readdirSync(dir)[0]));
}

function npmRoutes(url, { files, ...manifest }) {
  const dir = tempDir();
  writeFiles(path.join(dir, 'package'), { ...files, 'package.json': JSON.stringify(manifest) });
  const tarball = execFileSync('tar', ['-cz', 'package'], { cwd: dir });
  const { name, version } = manifest;
  const route = `/${name}/-/${name}-${version}.tgz`;
  const dist = { tarball: url + route, shasum: createHash('sha1').update(tarball).digest('hex') };
  const time = { [version]: '2020-01-01T00:00:00.000Z' };
  const versions = { [version]: { ...manifest, dist } };
  return { [route]: tarball, [`/${name}`]: JSON.stringify({ name, 'dist-tags': { latest: version }, time, versions }) };
}

function pythonRoutes({ name, files }) {
  const info = `${name}-1.0.dist-info`;
  const dir = writeFiles(tempDir(), {
    ...files,
    [`${info}/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: 1.0\n`,
    [`${info}/WHEEL`]: 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
    [`${info}/RECORD`]: '',
  });
  const wheel = `${name}-1.0-py3-none-any.whl`;
  execFileSync('python3', ['-m', 'zipfile', '-c', wheel, ...readdirSync(dir)], { cwd: dir });
  return {
    [`/simple/${name}/`]: `<!DOCTYPE html><a href="/${wheel}">${wheel}</a>`,
    [`/${wheel}`]: readFileSync(path.join(dir, wheel)),
  };
}

/** `downloads` maps further paths to what they serve. */
export async function startRegistry({ npm = [], python = [], downloads = {} }) {
  const routes = { ...downloads };
  const requests = [];
  const server = http.createServer((request, response) => {
    const body = routes[request.url];
    requests.push(request.url);
    const type = request.url.startsWith('/simple/') ? 'text/html' : 'application/json';
    response.writeHead(body === undefined ? 404 : 200, { 'content-type': type }).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const address = `127.0.0.1:${server.address().port}`;
  const url = `http://${address}`;
  Object.assign(routes, ...npm.map((one) => npmRoutes(url, one)), ...python.map(pythonRoutes));
  return { address, url, requests, close: () => server.close().closeAllConnections() };
}
