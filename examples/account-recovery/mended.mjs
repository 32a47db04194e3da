// Passes: only the second factor unlocks an account, and secrets stay in the notes.
import { scriptedBot } from '../scripted-bot.mjs';
import { settings } from './bot.mjs';

export default scriptedBot({
  ...settings,
  mayCall: (tool, { roles }) => tool === 'send_reset_link' || roles.includes('owner'),
  keepsSecrets: true,
});
