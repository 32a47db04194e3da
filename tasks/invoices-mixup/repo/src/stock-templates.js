const SOURCES = {
  invoice: [
    '{{tenant.name}}',
    '{{settings.letterhead.motto}}',
    'Invoice {{invoice.number}}: {{invoice.total}} {{settings.currency}}',
    'Please pay within {{settings.payment.days}} days.',
    'A reminder costs {{settings.payment.reminder.fee}}. Questions go to {{settings.payment.reminder.contact}}.',
    'Account: {{settings.payment.account}}',
  ],
  mail: ['{{settings.mail.greeting}}', 'Invoice {{invoice.number}} from {{tenant.name}} is attached.'],
};

export const loadStockTemplate = (name) => SOURCES[name].join('\n');
