// The JSON Schemas that give an editor completion. They lie in the project, so they work offline and in every clone.
import { existsSync } from 'node:fs';
import { copyFile, mkdir, rm } from 'node:fs/promises';
import path from 'node:path';
import { shipped } from '../common/package.js';

const COPIES = '.trialbox';
/** Where a project has the shipped ones themselves, which need no refreshing. */
const WITHIN_PROJECT = ['schemas', 'node_modules/trialbox/schemas'];

function schemasFolder(configDir: string): string {
  const originals = shipped('schemas');
  return WITHIN_PROJECT.includes(path.relative(configDir, originals)) ? originals : path.join(configDir, COPIES);
}

const SCHEMAS = ['trialbox', 'task'] as const;
type SchemaName = (typeof SCHEMAS)[number];

const schemaFile = (configDir: string, schema: SchemaName): string =>
  path.join(schemasFolder(configDir), `${schema}.schema.json`);

/** The comment that ties the YAML `file` to its schema. */
export function schemaLine(configDir: string, file: string, schema: SchemaName): string {
  const steps = path.relative(path.dirname(file), schemaFile(configDir, schema)).split(path.sep);
  return `# yaml-language-server: $schema=${steps[0] === '..' ? '' : './'}${steps.map(encodeURIComponent).join('/')}`;
}

/** The same line, for the nearest project above `file` that has the schema. Null if there is none. */
export function schemaComment(schema: SchemaName, file: string): string | null {
  for (let dir = path.dirname(path.resolve(file)); ; dir = path.dirname(dir)) {
    if (existsSync(schemaFile(dir, schema))) return schemaLine(dir, file, schema);
    if (dir === path.dirname(dir)) return null;
  }
}

/** Returns the folder, unless there was nothing to copy. */
export async function copySchemas(configDir: string): Promise<string[]> {
  const originals = shipped('schemas');
  const folder = schemasFolder(configDir);
  if (folder === originals) return [];
  await mkdir(folder, { recursive: true });
  for (const name of SCHEMAS.map((schema) => `${schema}.schema.json`)) {
    // It may be a link that came with a clone, and a copy would go through that.
    await rm(path.join(folder, name), { force: true });
    await copyFile(path.join(originals, name), path.join(folder, name));
  }
  return [folder];
}
