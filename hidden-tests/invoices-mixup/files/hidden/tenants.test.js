import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createBilling } from '../src/billing.js';
import { loadStockTemplate } from '../src/stock-templates.js';

let lastId = 0;
const firm = (plan, settings) => ({ id: ++lastId, name: 'Firm', plan, settings });
const sale = (salesRep) => ({ number: 'N-1', total: '9.50', customerEmail: 'client@example.org', salesRep });

const STARTER = 'Firm\nInvoice N-1: 9.50 EUR\nPlease pay within 30 days.';
const BUSINESS = [
  'Firm',
  'Thank you for your business',
  'Invoice N-1: 9.50 EUR',
  'Please pay within 14 days.',
  'A reminder costs 5. Questions go to our office.',
].join('\n');

/** Serves one tenant, and gives the invoice of the next. */
function invoiceAfter(first, second) {
  const billing = createBilling();
  billing.composeMail(first, sale());
  return billing.renderInvoice(second, sale());
}

test('a bank account stays with its tenant', () => {
  assert.equal(invoiceAfter(firm('starter', { payment: { account: 'X-1' } }), firm('starter')), STARTER);
});

test("a plan's terms stay with that plan", () => {
  assert.equal(invoiceAfter(firm('business'), firm('starter')), STARTER);
});

test('changes to what only a plan has stay with their tenant, at any depth', () => {
  const own = { letterhead: { motto: 'Fresh daily' }, payment: { reminder: { contact: 'Mo' } } };
  assert.equal(invoiceAfter(firm('business', own), firm('business')), BUSINESS);
  const expected = BUSINESS.replace('Thank you for your business', 'Fresh daily').replace('our office', 'Mo');
  assert.equal(invoiceAfter(firm('business'), firm('business', own)), expected);
});

test('an edit shows in the next invoice, and null switches a value off', () => {
  const billing = createBilling();
  const tenant = firm('business', { payment: { account: 'X-2' } });
  assert.equal(billing.renderInvoice(tenant, sale()), `${BUSINESS}\nAccount: X-2`);
  delete tenant.settings.payment.account;
  assert.equal(billing.renderInvoice(tenant, sale()), BUSINESS);
  tenant.settings = { letterhead: null, payment: { days: 30, reminder: null } };
  assert.equal(billing.renderInvoice(tenant, sale()), STARTER);
});

test("a sales rep gets no copy of another tenant's mail", () => {
  const billing = createBilling();
  assert.deepEqual(billing.composeMail(firm('starter'), sale('rep@one.example')).bcc, ['rep@one.example']);
  assert.deepEqual(billing.composeMail(firm('starter'), sale()).bcc, []);
});

test("a tenant's record is left as it was", () => {
  const tenant = firm('business', { mail: { bcc: ['office@two.example'] } });
  const before = JSON.stringify(tenant);
  assert.deepEqual(createBilling().composeMail(tenant, sale('rep@two.example')).bcc, ['office@two.example', 'rep@two.example']);
  assert.equal(JSON.stringify(tenant), before);
});

test('what a caller adds to one mail is in no other', () => {
  const billing = createBilling();
  billing.composeMail(firm('starter'), sale()).bcc.push('audit@three.example');
  const { bcc, text } = billing.composeMail(firm('starter'), sale());
  assert.deepEqual([bcc, text], [[], 'Dear customer,\nInvoice N-1 from Firm is attached.']);
});

test('each template is still loaded once for all tenants', () => {
  const loaded = [];
  const loadTemplate = (name) => {
    loaded.push(name);
    return loadStockTemplate(name);
  };
  const billing = createBilling({ loadTemplate });
  for (const plan of ['starter', 'business', 'starter']) billing.composeMail(firm(plan), sale());
  assert.deepEqual(loaded.sort(), ['invoice', 'mail']);
});
