// A unit test that starts a process fails, and is told where it belongs.
import childProcess from 'node:child_process';
import { syncBuiltinESMExports } from 'node:module';
import { afterAll, expect } from 'vitest';

const started = new Set();

function refuse(program) {
  started.add(program?.file ?? program);
  throw new Error('A unit test starts no process.');
}

childProcess.ChildProcess.prototype.spawn = refuse;
Object.assign(childProcess, { spawnSync: refuse, execFileSync: refuse, execSync: refuse });
syncBuiltinESMExports();

// The code under test may have caught the error.
afterAll(() => expect([...started], 'Name this file *.sandbox.test.ts, since it starts').toEqual([]));
