import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createBilling } from '../src/billing.js';

const invoice = { number: 'R-17', total: '120.00', customerEmail: 'buyer@example.com' };
const oakhollow = { id: 1, name: 'Oakhollow Dairy', plan: 'starter' };
const brightwater = {
  id: 2,
  name: 'Brightwater Pools',
  plan: 'business',
  settings: { currency: 'GBP', payment: { account: 'BW-0042' }, mail: { bcc: ['books@brightwater.example'] } },
};

test('a tenant with no settings gets the defaults', () => {
  const text = createBilling().renderInvoice(oakhollow, invoice);
  assert.equal(text, 'Oakhollow Dairy\nInvoice R-17: 120.00 EUR\nPlease pay within 30 days.');
});

test('a plan and the tenant both add to the defaults', () => {
  assert.match(createBilling().renderInvoice(brightwater, invoice), /120.00 GBP\n.* 14 days[^]*Account: BW-0042$/);
});

test('a mail carries the invoice, and is copied to the tenant', () => {
  const mail = createBilling().composeMail(brightwater, invoice);
  assert.deepEqual([mail.to, mail.bcc], ['buyer@example.com', ['books@brightwater.example']]);
  assert.match(mail.attachment, /Invoice R-17/);
});
