export function recipientsOf(settings, invoice) {
  const bcc = settings.mail.bcc ?? [];
  if (invoice.salesRep && !bcc.includes(invoice.salesRep)) bcc.push(invoice.salesRep);
  return { to: invoice.customerEmail, bcc };
}
