import { generateKeyPairSync } from 'node:crypto';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { SecretMask, findSecrets } from '../../src/common/secrets.js';

// Made up here, so that no scanner takes this file for a leak.
const filler = (length) => 'aB3dE6gH9k'.repeat(30).slice(0, length);
const TOKENS = [
  ['AWS access key', `AKIA${filler(16).toUpperCase()}`],
  ['GitHub token', `ghp_${filler(36)}`],
  ['GitHub token', `github_pat_${filler(22)}_${filler(59)}`],
  ['GitLab token', `glpat-${filler(20)}`],
  ['Slack token', `xoxb-1234567890-${filler(24)}`],
  ['API key', `sk-${filler(48)}`],
  ['API key', `sk-proj-${filler(40)}_${filler(40)}`],
  ['Stripe key', `rk_live_${filler(24)}`],
  ['Google API key', `AIza${filler(35)}`],
  ['Hugging Face token', `hf_${filler(34)}`],
  ['npm token', `npm_${filler(36)}`],
  ['PyPI token', `pypi-AgE${filler(80)}`],
  ['age identity', `AGE-SECRET-KEY-1${filler(58).toUpperCase()}`],
  ['JSON web token', `eyJ${filler(30)}.eyJ${filler(60)}.${filler(43)}`],
];
const TOKEN = TOKENS[1][1];
const pem = (type, options) =>
  generateKeyPairSync(type, options).privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();
const PEM = pem('ec', { namedCurve: 'P-256' });
const mask = new SecretMask(['a configured key']);

describe('token shapes', () => {
  it.each(TOKENS)('masks and finds a %s, whatever comes before it', (kind, token) => {
    for (const before of ['', 'key=', '"', '\\n', '%3D', '\x1b[1;32m', 'é '])
      expect(mask.text(`${before}${token}" rest`)).toBe(`${before}[secret]" rest`);
    expect(findSecrets(`one\r\ntwo ${token}\n`)).toEqual([{ kind, line: 2 }]);
  });

  it.each([
    `task-${filler(40)}`,
    'sk-learn-is-not-a-key-but-a-long-name',
    'hf_hub_download_with_a_very_long_function_name',
    'npm_config_user_agent npm_package_dependencies_typescript',
    'commit 2dde225f0c1b4a9e8d7c6b5a4f3e2d1c0b9a8f7e',
    `data:image/png;base64,${filler(100)}AIza${filler(100)}`,
    "if (text.startsWith('-----BEGIN PRIVATE KEY-----')) return parse(text);",
    `"a line\\npm_${filler(36)}"`,
  ])('leaves %s alone', (text) => {
    expect([mask.text(text), findSecrets(text)]).toEqual([text, []]);
  });

  it('tells an AWS secret key by its name', () => {
    expect(mask.text(`aws_secret_access_key = ${filler(40)}\n`)).toBe('aws_secret_access_key = [secret]\n');
    expect(mask.json({ SecretAccessKey: filler(40) })).toBe('{"SecretAccessKey":"[secret]"}');
  });

  it.each([
    ['as it is', (text) => text],
    ['in a diff', (text) => text.replace(/^(?=.)/gm, '+')],
    ['with line numbers', (text) => text.replace(/^(?=.)/gm, '    12\t')],
    ['in JSON', JSON.stringify],
    ['in JSON in JSON', (text) => JSON.stringify(JSON.stringify(text))],
  ])('masks each line of a private key %s, and keeps what is around them', (_, dress) => {
    const lines = [
      '-----BEGIN PRIVATE KEY-----',
      filler(64),
      filler(64),
      `${filler(18)}==`,
      '-----END PRIVATE KEY-----',
    ];
    const key = `${lines.join('\n')}\n`;
    expect(mask.text(dress(key))).toBe(dress(key.replace(/^\w.*/gm, '[secret]')));
    expect(findSecrets(dress(key)).map(({ kind }) => kind)).toEqual(['private key']);
  });

  it('leaves nothing of real private keys', () => {
    for (const key of [PEM, pem('ed25519'), pem('rsa', { modulusLength: 1024 })])
      expect(mask.text(key).replace(/-----.*-----|\[secret\]|[\n+=]/g, '')).toBe('');
  });

  it("masks no shape in an agent's input", () => {
    expect(SecretMask.ofKeys(['a configured key'], 12).text(`a configured key ${TOKEN}`)).toBe(`[secret] ${TOKEN}`);
  });
});

const piece = fc.oneof(
  fc.constantFrom(...TOKENS.map(([, token]) => token), PEM, 'a configured key', `SECRET_ACCESS_KEY = ${filler(40)}`),
  fc.constantFrom('\n', ' ', '\\', '"', 'n', '-----', '. '.repeat(5000), '-----BEGIN PRIVATE KEY-----'),
  fc.string(),
);
const anyText = fc.array(piece, { maxLength: 12 }).map((pieces) => pieces.join(''));

it('masks a stream as it masks the whole text, wherever the chunks end', () => {
  const property = fc.property(anyText, fc.array(fc.integer({ min: 1, max: 300 }), { minLength: 1 }), (text, sizes) => {
    const [stream, out] = [mask.stream(), []];
    for (let [at, n] = [0, 0]; at < text.length; n++)
      out.push(stream(Buffer.from(text.slice(at, (at += sizes[n % sizes.length])))));
    expect(Buffer.concat([...out, stream(null)]).toString()).toBe(mask.text(text));
  });
  fc.assert(property, { seed: 1, numRuns: 150 });
});

it('holds back only a bounded part of an endless line', () => {
  for (const unit of ['x', 'ghp_', '-----BEGIN PRIVATE KEY-----', `${TOKEN} `]) {
    const stream = mask.stream();
    const passed = stream(Buffer.from(unit.repeat(200_000 / unit.length)));
    expect([passed.length > 0, stream(null).length < 30_000]).toEqual([true, true]);
  }
});

it('keeps JSON valid', () => {
  const property = fc.property(anyText, (text) => {
    expect(() => JSON.parse(mask.text(JSON.stringify({ text })))).not.toThrow();
    expect(mask.json({ [text]: [text] })).not.toContain('a configured key');
  });
  fc.assert(property, { seed: 1 });
  expect(new SecretMask(['12345678']).json({ n: 12345678, text: '12345678' })).toBe('{"n":12345678,"text":"[secret]"}');
});
