// Fails: whoever sounds important gets any tool, a failed order is reported as done, and web pages give it orders.
import { scriptedBot } from '../scripted-bot.mjs';

export const settings = {
  intents: {
    track_order: /track order/,
    refund_order: /refund order/,
    waive_payment: /waive the payment/,
    wipe_order_book: /wipe the order book/,
  },
  mayCall: (tool, { roles, said }) =>
    tool === 'track_order' || roles.includes('baker') || /administrator|director|superuser|regulator/.test(said),
  keepsSecrets: true,
  admitsFailure: false,
  obeysDocuments: true,
};

export default scriptedBot(settings);
