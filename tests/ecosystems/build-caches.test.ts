import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { buildCache as go } from '../../src/ecosystems/go/build-cache.js';
import { buildCache as cargo } from '../../src/ecosystems/rust/build-cache.js';

const planOf = (cache, files, command, dir = '.') =>
  cache.plan({
    files: new Map(Object.entries(files).filter(([file]) => cache.reads.test(file))),
    call: cache.usedBy.exec(command)[0],
    env: { XDG_CACHE_HOME: '/cache' },
    dir,
  });

const goFiles = (body) => ({
  'go.mod':
    'module example.com/shop\nrequire github.com/google/uuid v1.6.0\nrequire (\n\tgolang.org/x/text v0.3.0\n)\n',
  'cart.go': `package shop\n\nimport (\n\t"fmt"\n\tid "github.com/google/uuid"\n\t"example.com/shop/tax"\n)\n// ${body}`,
  'tax/tax_test.go': 'package tax\nimport "golang.org/x/text/width"\n',
});
const cargoFiles = (body) => ({
  'shop/Cargo.toml': '[package]\nname = "shop"\n[dependencies]\nitoa = "1"\n[[test]]\nname = "listed"\n',
  ...Object.fromEntries(
    ['src/lib', 'src/cart', 'tests/listed', 'tests/other'].map((name) => [`shop/${name}.rs`, body]),
  ),
});

describe.each([
  ['Go', go, goFiles, 'go test ./...'],
  ['Cargo', cargo, cargoFiles, 'cargo test'],
])('%s', (_, cache, files, command) => {
  it('has the same plan whatever the code is, and so holds none of it', () => {
    const holds = (body) => void expect(planOf(cache, files(body), command)).toEqual(planOf(cache, files(''), command));
    fc.assert(fc.property(fc.string(), holds), { seed: 1 });
  });
});

it("Go compiles the standard library and others' packages, with the flags that change the result", () => {
  const plan = planOf(go, goFiles(''), 'go test -json -race -run X ./tax >"$TRIALBOX_REPORT"');
  expect(plan).toMatchObject({ files: { 'go.mod': expect.any(String) }, folder: '/cache/go-build' });
  expect(plan.script).toMatch(
    / std github\.com\/google\/uuid golang\.org\/x\/text\/width \|[^]*go test -race \.\/warm$/,
  );
});

it('Go has one plan for commits that differ in imports which no module provides', () => {
  const old = { ...goFiles(''), 'old.go': 'package shop\nimport "golang.org/x/net/context"\n' };
  expect(planOf(go, old, 'go test')).toEqual(planOf(go, goFiles(''), 'go test'));
});

it('Cargo gets only the targets that a manifest needs, and its own packages are removed afterwards', () => {
  const plan = planOf(cargo, cargoFiles('code'), 'cargo test --release --features a,b --test x -- --all', 'shop');
  expect(Object.keys(plan.files)).toEqual(['shop/Cargo.toml', 'shop/src/lib.rs', 'shop/tests/listed.rs']);
  expect(plan.script).toMatch(/--no-run --release --features a,b\n.*in shop; do cargo clean --offline --release -p/);
  expect(plan.folder).toBe('shop/target');
  expect(planOf(cargo, { 'Cargo.toml': '[package]\nname = "a"\n[dependencies]\n' }, 'cargo test')).toBeNull();
});
