import { expect, it } from 'vitest';
import { readEnvironment } from '../../../src/authoring/import/harbor-environment.js';
import { tempDir, writeFiles } from '../../support/files.js';

it('says which volumes the services of a Harbor task no longer share', async () => {
  const [dir, notes] = [tempDir(), []];
  writeFiles(dir, {
    'environment/Dockerfile': 'FROM a\n',
    'environment/docker-compose.yaml': `services:
      writer: { image: a, volumes: ["queue:/out", "own:/data", "/tmp"] }
      reader: { image: a, volumes: [{ source: queue, target: /in }, "/tmp"] }`,
  });
  await readEnvironment(dir, { environment: {} }, {}, { note: (text) => notes.push(text) });
  expect(notes).toEqual(['Its services do not share these volumes here, and each gets an empty one: queue.']);
});
