import fc from 'fast-check';
import { XMLValidator } from 'fast-xml-parser';
import { expect, test } from 'vitest';
import { restoreCommands, withholdSecrets } from '../../src/bundle/withheld.js';
import { SecretMask } from '../../src/common/secrets.js';

const mask = new SecretMask();

// The secret part of each lies between « and ».
const SECRETS = [
  'postgres://app:«PASSWORD»@db/x',
  'mysql://root:«aB3/xY+z9Q==»@db/x',
  'redis://:«p@ss:w0rd»@10.0.0.1:6379',
  'git clone https://x-access-token:«abc»@example.test/a.git',
  'HF_PASSWORD=«hunter» llama-server --port 8080',
  'PGPASSWORD=«p@ss(w0rd;x»; psql',
  'export DB_PASS="«correct horse battery»"',
  "MY_API_KEY='«abc»' run",
  'SECRET_KEY_BASE=«9f8e7d6c5b4a»',
  'vllm serve --api-key «sesame» --port 1',
  'tool --hf-token=«abc» x',
  'POSTGRES_PASSWORD: «sesame»',
  'SECRET_KEY=«sesame» AWS_SECRET_ACCESS_KEY=«sesame» TOKEN_SECRET=«sesame»',
  'password: «hunter2024»',
  'password = "«s3cr3t-value»"',
  '{"clientSecret": "«9f8e7d6c5b»", "n": 1}',
  'Server=db;Password=«9f8e7d6c5b»;Port=1',
  'GET /a?access_token=«9f8e7d6c5b»&page=2',
  "curl -H 'Authorization: Bearer «9f8e7d6c5b4a»'",
  '//registry.example.test/:_authToken=«9f8e7d6c-5b4a»',
];
const plain = (marked) => marked.replace(/[«»]/g, '');
const hidden = (marked) => marked.replace(/«.*?»/g, '[secret]');

test.each(SECRETS)('masks %s, also in JSON, and once only', (marked) => {
  expect(mask.text(`a\n${plain(marked)}\nb`)).toBe(`a\n${hidden(marked)}\nb`);
  expect(JSON.parse(mask.json({ text: `a\n${plain(marked)}` }))).toEqual({ text: `a\n${hidden(marked)}` });
  const call = (text) => ({ arguments: JSON.stringify({ command: text }) });
  expect(JSON.parse(mask.json(call(plain(marked))))).toEqual(call(hidden(marked)));
  expect(mask.text(hidden(marked))).toBe(hidden(marked));
});

test.each([
  'connect(user=user, password=password)',
  'const token = tokens[0]; let secret: Uint8Array; token = lexer2.next(); token: auth0.accessToken,',
  'SECRET_KEY=os.environ["SECRET_KEY"] PASSWORD=getpass() API_KEY = load_key2()',
  'PASSWORD=$DB_PASSWORD TOKEN=${TOKEN} SECRET="$(cat s)" API_KEY= PASSWORD=<yours>',
  'if (password === "" || token == other1234) return; password: string; token: "identifier"',
  'MAX_TOKEN=4096 max_tokens=100000 PASSWORD_FILE=/run/secrets/db1 USE_TOKEN=true PWD=/home/user1234',
  'Give the --password option, or --token to log in. The password is wrong. Unexpected token: 12345678',
  'postgres://app:${PASSWORD}@db postgres://%s:%s@db http://localhost:3000?to=a@example.test git@host:a/b',
  '"registry-auth-token": "^5.0.2-beta1", "token_type": "oauth2bearer"',
  "PASSWORD: str; API_KEY: string; SECRET: Buffer, PASSWORD = 'password'",
  'OPENAI_API_KEY=trialbox-placeholder',
  'http://localhost:4873/packages/@scope/a ssh://git@example.test:team/project@main file://C:/Users/me@work',
  'docker://alpine:3@sha256:abcd',
])('leaves %s alone', (text) => {
  expect(mask.text(text)).toBe(text);
});

test('a name in a list or an object tells of the value beside it', () => {
  const value = { argv: ['serve', '--api-key', 'open sesame', '--port', '1'], env: { password: 'hunter2024' } };
  expect(JSON.parse(mask.json(value, 2))).toEqual({
    argv: ['serve', '--api-key', '[secret]', '--port', '1'],
    env: { password: '[secret]' },
  });
  expect(JSON.parse(mask.json(['--token', 'abc'], 2))).toEqual(['--token', '[secret]']);
  expect(JSON.parse(mask.json({ HF_PASSWORD: 'sesame' }))).toEqual({ HF_PASSWORD: '[secret]' });
});

test('a stored config holds no password, and gets its commands back from the file', () => {
  const config = {
    models: { a: { serve: 'HF_PASSWORD=sesame serve' }, b: { serve: ['serve', '--api-key', 'sesame'] } },
    setup: { env: { NPM_TOKEN: 'sesame', PIP_TOKEN: '${PIP_TOKEN}' } },
  };
  const stored = withholdSecrets(config, mask);
  expect(JSON.stringify(stored)).not.toContain('sesame');
  expect(stored.setup.env.PIP_TOKEN).toBe('${PIP_TOKEN}');
  expect(restoreCommands(stored, config)).toEqual(config);
});

test("an audit's record keeps the passwords that it is graded by, and no configured key", () => {
  const text = new SecretMask(['a configured key']).forAudit().text('PASSWORD=mq12ab34cd a configured key');
  expect(text).toBe('PASSWORD=mq12ab34cd [secret]');
});

const anyText = fc
  .array(
    fc.oneof(
      fc.constantFrom(...SECRETS.map(plain), 'PASSWORD=', '--token', 'token:', '://a:', '@', '1e234567', 'é'),
      fc.constantFrom('\n', ' ', '"', "'", '\\', ',', ']', '. '.repeat(5000)),
    ),
    { maxLength: 10 },
  )
  .map((pieces) => pieces.join(''));

test('JSON and XML stay valid', () => {
  const property = fc.property(anyText, anyText, (a, b) => {
    JSON.parse(mask.text(JSON.stringify({ [a]: b, list: [a, b], token: 1e100, last: a })));
    const attribute = b.replace(/["&]/g, '');
    const xml = `<a x="${attribute}" y="${attribute}"><![CDATA[${a}]]></a>`;
    expect(XMLValidator.validate(mask.text(xml))).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('a stream is masked as the whole text is, wherever its chunks end', () => {
  const property = fc.property(anyText, fc.integer({ min: 1, max: 400 }), (text, size) => {
    const [stream, bytes, out] = [mask.stream(), Buffer.from(text), []];
    const step = bytes.length > 5000 ? size + 100 : size;
    for (let at = 0; at < bytes.length; at += step) out.push(stream(bytes.subarray(at, at + step)));
    expect(Buffer.concat([...out, stream(null)]).toString()).toBe(mask.text(text));
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

test('a long line that is all names and no values comes through unchanged', () => {
  for (const unit of ['token=', '://a:', '--', 'password_', 'a:', 'secret="$']) {
    const text = unit.repeat(3e5 / unit.length);
    expect(mask.text(text) === text, unit).toBe(true);
  }
});
