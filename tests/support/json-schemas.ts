// The published JSON Schemas, as another program would use them.
import path from 'node:path';
import { Ajv } from 'ajv';
import addFormats from 'ajv-formats';
import { ROOT, readJson, readJsonLines } from './files.js';
import { filesIn } from './stored-runs.js';

const ajv = new Ajv({ allowUnionTypes: true });
addFormats(ajv);

/** Null if the value fits schemas/<name>.schema.json. */
export function schemaFaultOf(name, value) {
  if (!ajv.getSchema(name)) ajv.addSchema(readJson(ROOT, 'schemas', `${name}.schema.json`), name);
  return ajv.validate(name, value) ? null : ajv.errorsText();
}

/** Throws for a stored document that has no schema. */
export function schemaFaultsIn(runDir) {
  const documents = filesIn(runDir).filter((file) => /\.jsonl?$/.test(file) && !/inputs\/(tasks|hidden)/.test(file));
  return documents.flatMap((file) => {
    const name = file.startsWith('signatures/') ? 'signature' : path.parse(file).name;
    const values = file.endsWith('.jsonl') ? readJsonLines(runDir, file) : [readJson(runDir, file)];
    return values.flatMap((value) => schemaFaultOf(name, value) ?? []).map((fault) => `${file}: ${fault}`);
  });
}
