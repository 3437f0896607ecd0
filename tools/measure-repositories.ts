// How much of GitOps repositories `check` covers, and how many planted mistakes it finds. See docs/repositories.md.
// Usage: tsx tools/measure-repositories.ts REPOSITORY... -- FLAGS OF CHECK, with absolute paths
import {
  chmodSync,
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, delimiter, join } from 'node:path';
import { readDocuments } from '../src/manifest/documents.js';
import type { Json } from '../src/manifest/json.js';
import { fieldgate } from './cluster/fieldgate.js';
import { findProgram } from './cluster/programs.js';
import { CLASSES, plant, type Mistake } from './planted-mistakes.js';

const ROUNDS = 4;

interface Entry {
  kind: string | null;
  file: string | null;
  line: number | null;
  level?: string;
  path?: string;
  cause?: string;
  reason: string | null;
}

interface Output {
  findings: Entry[];
  unchecked: Entry[];
  summary: Record<'checked' | 'errors' | 'warnings', number>;
}

const split = process.argv.includes('--') ? process.argv.indexOf('--') : process.argv.length;
const [repositories, flags] = [process.argv.slice(2, split), process.argv.slice(split + 1)];
const scratch = mkdtempSync(join(tmpdir(), 'fieldgate-'));
const [bin, seen, copy] = ['bin', 'seen', 'repository'].map((name) => join(scratch, name)) as [
  string,
  string,
  string,
];

// What was rendered is taken from the programs themselves, and not from the report under test.
mkdirSync(bin);
for (const program of ['helm', 'kustomize'] as const) {
  const script = `#!/bin/sh
for arg; do case $arg in --values=*) cp "\${arg#--values=}" "${seen}/$$.json";; esac; done
"${await findProgram(program)}" "$@" > "${seen}/$$.yaml"; status=$?
cat "${seen}/$$.yaml"; exit $status\n`;
  writeFileSync(join(bin, program), script);
  chmodSync(join(bin, program), 0o755);
}

async function check(): Promise<Output> {
  rmSync(seen, { recursive: true, force: true });
  mkdirSync(seen);
  const env = { PATH: bin + delimiter + (process.env.PATH ?? '') };
  return JSON.parse(
    (await fieldgate(['check', '.', '--output', 'json', ...flags], { cwd: copy, env })).stdout,
  ) as Output;
}

/** The keys that Helm was given as values, and those of rendered objects that have a schema. */
function renderedKeys({ unchecked }: Output): Set<string> {
  const keys = new Set<string>();
  const add = (value: Json | undefined): void => {
    for (const [key, child] of typeof value === 'object' && value !== null ? Object.entries(value) : []) {
      keys.add(key);
      add(child);
    }
  };
  const schemaless = new Set(unchecked.filter(({ cause }) => cause === 'no-schema').map(({ kind }) => kind));
  for (const name of readdirSync(seen)) {
    const text = readFileSync(join(seen, name), 'utf8');
    if (name.endsWith('.json')) add(JSON.parse(text) as Json);
    for (const document of name.endsWith('.json') ? [] : readDocuments(text)) {
      if (document.status !== 'manifest' || schemaless.has(document.type.kind)) continue;
      // Values and patches count only where they reach a chart or an object.
      if (
        !/^(HelmRelease|Application(Set)?|Kustomization|CustomResourceDefinition)$/.test(document.type.kind)
      )
        add(document.object);
    }
  }
  return keys;
}

const tally = new Map(CLASSES.map((name) => [name, { planted: 0, found: 0, placed: 0 }]));

function score({ findings, unchecked }: Output, mistake: Mistake, repository: string): void {
  const isThere = ({ file, line }: Entry): boolean => file === mistake.file && line === mistake.line;
  const named = findings.filter(({ path = '' }) => path.split(/[.[]/).includes(mistake.key));
  // A chart's own schema may refuse the key before anything is rendered.
  const refused = unchecked.filter((entry) => isThere(entry) && entry.reason?.includes('values.schema.json'));
  const reports = [...named, ...refused];
  const counts = tally.get(mistake.class);
  if (counts === undefined) return;
  counts.planted++;
  if (reports.length > 0) counts.found++;
  if (reports.some(isThere)) counts.placed++;
  else {
    const told = reports[0] ? `told at ${reports[0].file ?? ''}:${reports[0].line ?? ''}` : 'missed';
    console.error(`${repository}/${mistake.file}:${mistake.line}: ${mistake.class}: ${mistake.key}: ${told}`);
  }
}

console.log(
  '| Repository | Objects checked | No schema | Charts or sources not at hand | Other unchecked | Errors | Warnings |',
);
console.log('|---|---|---|---|---|---|---|');
for (const repository of repositories) {
  rmSync(copy, { recursive: true, force: true });
  cpSync(repository, copy, { recursive: true, verbatimSymlinks: true });
  const { summary, unchecked } = await check();
  const [noSchema, elsewhere] = ['no-schema', 'unavailable'].map(
    (wanted) => unchecked.filter(({ cause }) => cause === wanted).length,
  ) as [number, number];
  const row = [
    basename(repository),
    summary.checked,
    noSchema,
    elsewhere,
    unchecked.length - noSchema - elsewhere,
    summary.errors,
    summary.warnings,
  ];
  console.log(`| ${row.join(' | ')} |`);

  for (let round = 0; round < ROUNDS; round++) {
    const { mistakes, undo } = plant(copy, `${process.env.FIELDGATE_SEED ?? ''}${round}`);
    const output = await check();
    const rendered = renderedKeys(output);
    for (const mistake of mistakes) if (rendered.has(mistake.key)) score(output, mistake, repository);
    undo();
  }
}

console.log('\n| Planted in | Mistakes | Found | At the right line |\n|---|---|---|---|');
for (const [name, { planted, found, placed }] of tally)
  console.log(`| ${name} | ${planted} | ${found} | ${placed} |`);
rmSync(scratch, { recursive: true });
