/** Made-up orders for development and tests. */
export const sampleOrders = [
  {
    id: 'SAMPLE-1001',
    placedAt: '2024-03-05T14:30:00Z',
    customer: 'Example Books',
    status: 'paid',
    lines: [
      { sku: 'NOTEBOOK', quantity: 3, unitCents: 450 },
      { sku: 'PEN', quantity: 10, unitCents: 120 },
    ],
  },
  {
    id: 'SAMPLE-1002',
    placedAt: '2024-03-04T09:15:00Z',
    customer: 'Sample Studio',
    status: 'shipped',
    lines: [{ sku: 'EASEL', quantity: 1, unitCents: 8900 }],
    discountCents: 900,
  },
  {
    id: 'SAMPLE-1003',
    placedAt: '2024-03-06T08:00:00Z',
    customer: 'Placeholder Cafe',
    status: 'cancelled',
    lines: [{ sku: 'CHALK', quantity: 2, unitCents: 300 }],
  },
];
