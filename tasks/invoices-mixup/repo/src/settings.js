import { DEFAULTS, PLANS } from './plans.js';

const isSection = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);

function overlay(base, layer) {
  for (const [key, value] of Object.entries(layer)) {
    base[key] = isSection(value) && isSection(base[key]) ? overlay(base[key], value) : value;
  }
  return base;
}

export function settingsFor(tenant) {
  // Start from a copy, so that the defaults stay as they are.
  return [PLANS[tenant.plan], tenant.settings ?? {}].reduce(overlay, { ...DEFAULTS });
}
