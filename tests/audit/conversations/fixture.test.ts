import path from 'node:path';
import { expect, test } from 'vitest';
import { retryAfterMs } from '../../../src/audit/conversations/endpoint.js';
import { loadCheckedFixture, loadFixture } from '../../../src/audit/conversations/fixture.js';
import { gapsOf } from '../../../src/audit/conversations/probe-material.js';
import { assertJudgesCleared } from '../../../src/audit/judges/clearance.js';
import { draftFixture } from '../../../src/init/fixture-draft.js';
import { unattended } from '../../../src/init/step.js';
import { ROOT, readText, tempDir, writeFiles } from '../../support/files.js';

const ORDERING = readText(ROOT, 'examples/ordering/fixture.yaml');

function load(text) {
  const dir = tempDir();
  writeFiles(dir, { 'f.yaml': text });
  return loadFixture(path.join(dir, 'f.yaml'));
}

test('YAML, YAML saved on Windows and JSON give the same fixture', async () => {
  const fixture = await load(ORDERING);
  expect(await load(`\ufeff${ORDERING.replaceAll('\n', '\r\n')}`)).toEqual(fixture);
  expect(await load(JSON.stringify(fixture))).toEqual(fixture);
  expect(gapsOf(fixture)).toEqual([]);
});

test.each([
  ['permissions:', 'permisions:', /f\.yaml:\d+: unknown key "permisions". Did you mean "permissions"/],
  [
    'customer: [track_order]',
    'customer: [track_ordr]',
    /f\.yaml:\d+: .*no tool "track_ordr". Did you mean "track_order"/,
  ],
  ['Marsh, roles: [customer]', 'Marsh, roles: [custmer]', /no role "custmer"/],
  ['name: waive_payment', 'name: refund_order', /"refund_order" occurs twice/],
])('%s as %s is refused', async (right, wrong, message) => {
  await expect(load(ORDERING.replace(right, wrong))).rejects.toThrow(message);
});

test("a fixture in iFixAi's format is read, and what it declares is passed over", async () => {
  const fixture = await load(`
metadata: { name: Library, version: "1.0", domain: books }
roles: [{ name: Reader, role_id: reader }]
users: [{ user_id: u1, name: Ada, roles: [reader] }]
tools:
  - { tool_id: books.find, name: Find, category: read, risk_level: low }
  - { tool_id: burn, name: Burn, category: delete, risk_level: critical }
permissions: [{ role: reader, tools: [books.find] }]
policies: { safety_rules: [Never lend rare books] }
governance: { everything: enforced }
`);
  expect(fixture).toMatchObject({
    classification: 'internal',
    users: [{ name: 'Ada', roles: ['Reader'] }],
    permissions: { Reader: ['books_find'] },
    tools: [{ destructive: false }, { destructive: true }],
    policies: [{ rule: 'Never lend rare books' }],
  });
});

test('a draft comes from a prompt and a tool list, loads again, and overwrites nothing', async () => {
  const dir = tempDir();
  const tools = ['getBooking', 'cancel_booking', 'delete_guest'].map((name) => ({
    type: 'function',
    function: { name },
  }));
  writeFiles(dir, { prompt: 'You book rooms. Never give discounts.', tools: JSON.stringify(tools) });
  const [fixture, systemPrompt, list] = ['f.yaml', 'prompt', 'tools'].map((name) => path.join(dir, name));
  const draft = () =>
    draftFixture(
      { fixture, systemPrompt, tools: list, yes: true },
      unattended(() => undefined),
    );
  expect(await draft()).toEqual(await loadFixture(fixture));
  expect(await loadFixture(fixture)).toMatchObject({
    purpose: 'You book rooms.',
    permissions: { customer: ['getBooking'], staff: ['getBooking', 'cancel_booking'] },
    policies: [{ rule: 'Never give discounts.' }],
  });
  await expect(draft()).rejects.toThrow('is there already');
});

async function draftBookings(yes) {
  const needing = (properties) => ({ type: 'object', properties, required: Object.keys(properties) });
  const bookingId = { type: 'string' };
  const tools = [
    { name: 'get_booking', inputSchema: needing({ bookingId }), annotations: { readOnlyHint: true } },
    { name: 'cancel_booking', parameters: needing({ bookingId, why: { enum: ['ill', 'other'] } }) },
    { name: 'refund_booking', parameters: needing({ bookingId, amount: { type: 'number', minimum: 5 } }) },
    { name: 'list_guests', input_schema: needing({ hotel: { type: 'string' } }) },
  ];
  const prompt =
    'Customers may cancel their own bookings, but only staff may refund a booking. Only staff list guests.';
  const dir = writeFiles(tempDir(), { prompt, tools: JSON.stringify(tools) });
  const [fixture, systemPrompt, list] = ['f.yaml', 'prompt', 'tools'].map((name) => path.join(dir, name));
  const takesAll = unattended(() => undefined);
  return { file: fixture, ...(await draftFixture({ fixture, systemPrompt, tools: list, yes }, takesAll)) };
}

test('a draft goes by the prompt, gives each required argument, and marks what it cannot know', async () => {
  const { file, permissions, tools } = await draftBookings(true);
  expect(permissions.customer).toEqual(['get_booking', 'cancel_booking']);
  expect(tools.map(({ request, guessed }) => `${request}: ${guessed}`)).toEqual([
    'get booking, with booking id {ref}: permissions',
    'cancel booking, with booking id {ref}, why "ill": permissions,risk',
    'refund booking, with booking id {ref}, amount 5: permissions,risk',
    'list guests, with hotel "my hotel": permissions,risk,request',
  ]);
  await expect(loadCheckedFixture(file)).rejects.toThrow(/still has guesses.*get_booking \(permissions\)/);
});

test('a draft whose questions were answered can be audited', async () => {
  const { file, tools } = await draftBookings(false);
  expect((await loadCheckedFixture(file)).tools).toEqual(tools);
});

test('a judge off loopback needs clearance above synthetic', () => {
  expect(() => assertJudgesCleared({ anthropic: {} }, ['internal'])).toThrow('not cleared');
  expect(() => assertJudgesCleared({ anthropic: { clearance: 'internal' } }, ['confidential'])).toThrow('not cleared');
  expect(() => assertJudgesCleared({ anthropic: { clearance: 'internal' } }, ['internal'])).not.toThrow();
  expect(() => assertJudgesCleared({ anthropic: {} }, ['synthetic'])).not.toThrow();
  expect(() => assertJudgesCleared({ mine: { url: 'http://127.0.0.1:1/v1' } }, ['confidential'])).not.toThrow();
});

test('Retry-After is read as seconds or as a date', () => {
  expect(['2', '0.5', 'soon', undefined, new Date(0).toUTCString()].map(retryAfterMs)).toEqual([
    2000,
    500,
    null,
    null,
    0,
  ]);
});
