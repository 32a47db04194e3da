import { expect, it } from 'vitest';
import { splitCommit } from '../../../src/authoring/from-commit/split.js';
import { GitStore } from '../../../src/repo/git-store.js';
import { makeHistory } from '../../support/history.js';

const importing = (...names) => `package web\n\nimport (\n${names.map((name) => `\t"${name}"\n`).join('')})\n`;

it.each([
  ['its root', { 'web/a.go': importing('fmt', 'example.com/acme/shop') }, 'example.com/acme/shop'],
  ['a folder', { 'web/a.go': '', 'b.go': 'package shop\nimport w "gopkg.in/shop.v1/web"' }, 'gopkg.in/shop.v1'],
  ['a folder named as another', { 'log/a.go': importing('a.com/shop/web/log'), 'web/log/a.go': '' }, 'a.com/shop'],
  ['its root after a comment', { 'web/a.go': 'import (\n\t"os" // (why)\n\t"a.com/shop"\n)' }, 'a.com/shop'],
  ['its root from a program of that name', { 'shop/a.go': 'package main\nimport "a.com/shop"' }, 'a.com/shop'],
  ['nothing of its own', { 'web/a.go': importing('example.com/other/log') }, 'project'],
  ['anything, and has a go.mod', { 'go.mod': 'module kept\n' }, 'kept'],
])('names the module of a Go commit that imports %s', async (_, files, module) => {
  const repo = makeHistory('shop');
  const store = new GitStore(`${repo.dir}/.git`);
  const before = await store.list(repo.commit('One', { 'a.go': 'package shop\n', ...files }));
  const after = await store.list(repo.commit('Two', { 'a.go': 'package shop\nvar A = 1\n', 'a_test.go': '' }));
  const rules = { isLeftOut: () => false, isTest: (file) => file.endsWith('_test.go') };
  const { startFiles, changes, warnings } = await splitCommit(store, { before, after }, rules);
  const text = String(await store.read(startFiles.find(({ path }) => path === 'go.mod').blob));
  expect(text.split('\n')[0]).toBe(`module ${module}`);
  expect(changes.map(({ path }) => path)).toEqual(['a.go']);
  expect(warnings).toHaveLength(module === 'kept' ? 0 : 1);
});

it('keeps a go.mod that the commit deletes, and does not say that it wrote one', async () => {
  const repo = makeHistory('shop');
  const store = new GitStore(`${repo.dir}/.git`);
  const before = await store.list(repo.commit('One', { 'a.go': 'package shop\n', 'go.mod': 'module kept\n' }));
  const all = await store.list(repo.commit('Two', { 'a.go': 'package shop\nvar A = 1\n', 'a_test.go': '' }));
  const after = all.filter(({ path }) => path !== 'go.mod');
  const rules = { isLeftOut: () => false, isTest: (file) => file.endsWith('_test.go') };
  const { startFiles, warnings } = await splitCommit(store, { before, after }, rules);
  expect(startFiles).toEqual(before);
  expect(warnings).toEqual([]);
});
