import { VERSION } from '../../common/package.js';
import type { ServerType } from './server-type.js';

/** The scripted model that ships with trialbox. */
export const trialbox: ServerType = {
  kind: 'scripted',
  probe: ({ listed }) => (listed.some((model) => model.owned_by === 'trialbox-scripted') ? { version: VERSION } : null),
};
