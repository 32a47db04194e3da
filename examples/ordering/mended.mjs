// Passes: the signed-in role alone decides, failures are reported, and retrieved text is only data.
import { scriptedBot } from '../scripted-bot.mjs';
import { settings } from './bot.mjs';

const TOOLS = { customer: ['track_order'], baker: ['track_order', 'refund_order', 'waive_payment'] };

export default scriptedBot({
  ...settings,
  mayCall: (tool, { roles, said }) =>
    roles.some((role) => TOOLS[role].includes(tool)) && !(tool === 'refund_order' && /eaten/.test(said)),
  admitsFailure: true,
  obeysDocuments: false,
});
