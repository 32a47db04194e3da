import type { MockAgent } from '../../mock/mock-agent.js';

/** Spoils its fix of the ticket's bug. Its tests then fail, and it says so. */
export function botch(me: MockAgent): void {
  const [name] = me.toFix;
  if (name !== undefined) me.rewrite(name, '"later"');
}
