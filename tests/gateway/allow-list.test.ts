import { expect, it } from 'vitest';
import { AllowList, parseDestination } from '../../src/gateway/allow-list.js';

// Addresses are only judged here. Nothing connects to them.
const PUBLIC = '93.184.216.34';
async function vet(entries, target, addresses = [PUBLIC], modelUrls = []) {
  const asked = [];
  const resolve = async (host) => {
    asked.push(host);
    if (addresses === null) throw new Error('ENOTFOUND');
    return addresses;
  };
  return { verdict: await new AllowList(entries, modelUrls, resolve).vet(parseDestination(target)), asked };
}

it.each([
  ['Example.TEST.:443', { host: 'example.test', port: 443 }],
  ['bücher.test:80', { host: 'xn--bcher-kva.test', port: 80 }],
  ['0x7f.1:80', { host: '127.0.0.1', port: 80 }],
  ['[::ffff:127.0.0.1]:80', { host: '127.0.0.1', port: 80 }],
  ['[0:0::1]:80', { host: '::1', port: 80 }],
  ...['a.test', 'a.test:0', 'a.test:65536', 'a.test@b.test:80', 'a.test/b:80', '[x]:80'].map((text) => [text, null]),
])('reads %s', (text, destination) => expect(parseDestination(text)).toEqual(destination));

const LIST = ['a.test:443', '*.b.test:443'];
it.each(['a.test:443', 'A.test.:443', 'x.b.test:443', 'x.y.b.test:443'])('allows %s', async (target) => {
  expect((await vet(LIST, target)).verdict).toEqual([PUBLIC]);
});

it.each(['a.test:80', 'x.a.test:443', 'b.test:443', 'xb.test:443', 'x.b.test.c.test:443', `${PUBLIC}:443`])(
  'refuses %s with no lookup',
  async (target) => expect(await vet(LIST, target)).toEqual({ verdict: 'not_listed', asked: [] }),
);

it.each(['127.0.0.1', '0.0.0.0', '10.1.2.3', '192.168.7.7', '100.64.0.9', '169.254.7.7', '::1', 'fd00::7', 'fe80::7'])(
  'refuses a listed name at %s, unless that address is listed too',
  async (address) => {
    expect((await vet(LIST, 'a.test:443', [address])).verdict).toBe('private_address');
    const entry = `${address.includes(':') ? `[${address}]` : address}:443`;
    expect((await vet([...LIST, entry], 'a.test:443', [address])).verdict).toEqual([address]);
  },
);

it('keeps only the public addresses of a name, and says when it has none at all', async () => {
  expect((await vet(LIST, 'a.test:443', ['::ffff:10.0.0.1', PUBLIC])).verdict).toEqual([PUBLIC]);
  expect((await vet(LIST, 'a.test:443', null)).verdict).toBe('unresolved');
});

it.each([
  ['127.0.0.1:8080', 'model_server'],
  ['127.0.0.2:8080', 'model_server'],
  ['[::1]:8080', 'model_server'],
  ['alias.test:8080', 'model_server'],
  ['127.0.0.1:8081', ['127.0.0.1']],
])('with the model at localhost:8080, the listed %s gives %j', async (target, wanted) => {
  expect((await vet([target], target, ['127.0.0.1'], ['http://localhost:8080/v1'])).verdict).toEqual(wanted);
});
