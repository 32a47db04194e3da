import { recipientsOf } from './recipients.js';
import { settingsFor } from './settings.js';
import { loadStockTemplate } from './stock-templates.js';
import { createTemplates } from './templates.js';

export function createBilling({ loadTemplate = loadStockTemplate } = {}) {
  const templates = createTemplates(loadTemplate);

  function renderInvoice(tenant, invoice) {
    return templates.render('invoice', { tenant, invoice, settings: settingsFor(tenant) });
  }

  function composeMail(tenant, invoice) {
    const settings = settingsFor(tenant);
    return {
      ...recipientsOf(settings, invoice),
      text: templates.render('mail', { tenant, invoice, settings }),
      attachment: renderInvoice(tenant, invoice),
    };
  }

  return { renderInvoice, composeMail };
}
