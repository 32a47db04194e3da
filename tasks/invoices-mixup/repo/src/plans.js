export const DEFAULTS = {
  currency: 'EUR',
  payment: { days: 30, account: null },
  mail: { greeting: 'Dear customer,', bcc: [] },
};

export const PLANS = {
  starter: {},
  business: {
    payment: { days: 14, reminder: { fee: 5, contact: 'our office' } },
    letterhead: { motto: 'Thank you for your business' },
  },
};
