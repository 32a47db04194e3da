import { expect, test } from 'vitest';
import { RUNNERS } from './runners.js';

test('file names stay text, and become packages and targets', () => {
  expect(RUNNERS.pytest.command(['-x.py', "it's $(a).py"])).toMatch(/ \.\/-x\.py 'it'\\''s \$\(a\)\.py'$/);
  expect(RUNNERS.go.command(['a_test.go', 'p/a_test.go', 'p/b_test.go', 'p/testdata/x'])).toContain('-count=1 . ./p >');
  expect(RUNNERS.cargo.command(['tests/a.rs', 'k/tests/b/main.rs', 'tests/common/mod.rs'])).toContain(
    '--test a --test b >',
  );
  expect(RUNNERS.cargo.command(['tests/a.rs', 'src/tests/b.rs'])).toContain('--tests >');
});
