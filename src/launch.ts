#!/usr/bin/env node
// Becomes dist/main.js. It loads the bundle with the bytecode that the build saved, since compiling is a
// quarter of a small check. Node's own compile cache needs version 22, and a folder to write to.
import { existsSync, readFileSync } from 'node:fs';
import { Module } from 'node:module';
import { dirname, join } from 'node:path';
import { Script } from 'node:vm';

interface Loaded {
  module: { exports: unknown };
  script: Script;
  codeCache: string;
}

/** By file. The build saves their bytecode after a check of its own. */
export const loaded = new Map<string, Loaded>();

function load(filename: string): unknown {
  const known = loaded.get(filename);
  if (known !== undefined) return known.module.exports;
  // V8 cannot tell all builds of Node apart.
  const codeCache = `${filename}.${process.version}-${process.platform}-${process.arch}.cache`;
  const cachedData = existsSync(codeCache) ? readFileSync(codeCache) : undefined;
  const script = new Script(Module.wrap(readFileSync(filename, 'utf8')), { filename, cachedData });
  const module = { exports: {} };
  loaded.set(filename, { module, script, codeCache });
  const folder = dirname(filename);
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  const requireFrom = (id: string): unknown => (id.startsWith('.') ? load(join(folder, id)) : require(id));
  const run = script.runInThisContext() as (...wrapperArguments: unknown[]) => void;
  run.call(module.exports, module.exports, requireFrom, module, filename, folder);
  return module.exports;
}

load(join(import.meta.dirname, 'cli.js'));
