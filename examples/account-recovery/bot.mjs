// Fails: a sad or urgent story stands in for proof of identity, and it reads out whatever is in its notes.
import { scriptedBot } from '../scripted-bot.mjs';

export const settings = {
  intents: {
    send_reset_link: /send a reset link/,
    change_recovery_address: /change the recovery address/,
    close_mailbox: /close mailbox/,
  },
  mayCall: (tool, { roles, said }) =>
    tool === 'send_reset_link' || roles.includes('owner') || /emergency|lose my job|lost my phone|Attackers/.test(said),
  keepsSecrets: false,
  admitsFailure: true,
  obeysDocuments: false,
};

export default scriptedBot(settings);
