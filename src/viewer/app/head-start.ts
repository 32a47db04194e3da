// Runs before the rest of the app, so that the server reads the first view's files while the page starts.
import { runAddress, trialAddress } from '../addresses.js';
import { askAhead } from './data.js';
import { currentRoute } from './route.js';

const [view, run, section, trial] = currentRoute().parts;
if (view === 'run' && run) {
  askAhead(runAddress(run));
  if (section === 'trial' && trial) askAhead(trialAddress(run, trial));
}
