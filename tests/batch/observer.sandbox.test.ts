import path from 'node:path';
import { expect, test } from 'vitest';
import { loadConfig, planRun, startRun } from '../../src/index.js';
import { describeOn } from '../support/engines.js';
import { makeProject } from '../support/project.js';

describeOn('bubblewrap', 'startRun', () => {
  test('tells an observer whose methods are those of a class', async () => {
    class Outcomes {
      seen = [];
      onStatus() {}
      onWarning() {}
      onStart() {}
      onTrialProgress() {}
      onTrialEnd({ outcome }) {
        this.seen.push(outcome);
      }
    }
    const observer = new Outcomes();
    const loaded = await loadConfig(path.join(makeProject().dir, 'trialbox.yaml'));
    await startRun(await planRun(loaded, { agent: ['reference'] }), { observer });
    expect(observer.seen).toEqual(['accepted']);
  });
});
