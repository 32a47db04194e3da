// Code from before Go had modules has no go.mod, and today's Go runs none of it without one.
import path from 'node:path';
import type { Detector } from '../detection.js';
import { hostedImportsIn } from './imports.js';

const MOST_FILES_READ = 200;

/** The module gets the path by which its files most often import each other. */
export const missingManifest: NonNullable<Detector['missingManifest']> = async (project, changed) => {
  const test = changed.find((file) => file.endsWith('_test.go'));
  if (test === undefined || project.foldersWith(['go.mod'], test).length > 0) return null;
  const sources = project.files.filter((file) => file.endsWith('.go') && !file.startsWith('vendor/'));
  const texts = new Map<string, string>();
  for (const file of sources.slice(0, MOST_FILES_READ)) texts.set(file, await project.read(file));
  // No file can import a program, whose folder often has the name of the repo.
  const libraries = sources.filter((file) => !/^package main\b/m.test(texts.get(file) ?? ''));
  const folders = [...new Set(libraries.map((file) => path.posix.dirname(file)))].sort((a, b) => b.length - a.length);
  const rootPackage = /^package (\w+?)(?:_test)?\b/m.exec(
    await project.read(sources.find((file) => !file.includes('/')) ?? ''),
  )?.[1];
  const votes = new Map<string, number>();
  for (const name of [...texts.values()].flatMap(hostedImportsIn)) {
    const folder = folders.find((one) => name.endsWith(`/${one}`));
    const own = folder ? name.slice(0, -folder.length - 1) : name.endsWith(`/${rootPackage}`) && name;
    if (own) votes.set(own, (votes.get(own) ?? 0) + 1);
  }
  const [[module] = ['project']] = [...votes].sort((a, b) => b[1] - a[1]);
  return { path: 'go.mod', text: `module ${module}\n\ngo 1.16\n` };
};
