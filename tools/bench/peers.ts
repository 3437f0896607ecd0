import { mkdtempSync, writeFileSync } from 'node:fs';
import { Agent } from 'node:https';
import { join } from 'node:path';
import { LAST_APPLIED } from '../../src/manifest/annotations.js';
import { valueAt } from '../../src/manifest/json.js';
import { bundledSchemas } from '../../src/schema/bundled.js';
import { DEFAULT_KUBE_VERSION } from '../../src/schema/kube-versions.js';
import type { Schema } from '../../src/schema/schema.js';
import type { Certificate } from '../cluster/fieldgate.js';
import { send } from '../cluster/https.js';
import { freePort, start, until, type Running } from '../cluster/processes.js';
import { findProgram } from '../cluster/programs.js';
import { CONNECTIONS } from './measure.js';

export interface Peer extends Running {
  url: string;
}

const answer = (allowed: string): string => `package system

main := {
  "apiVersion": "admission.k8s.io/v1",
  "kind": "AdmissionReview",
  "response": {"uid": input.request.uid, "allowed": ${allowed}},
}
`;

// Rego has no recursion, so the schema is flattened beforehand: one lookup for each key.
const SAME_CHECK = `${answer('count(undeclared) == 0')}
key := "${LAST_APPLIED}"

manifest := json.unmarshal(input.request.object.metadata.annotations[key]) if {
  input.request.object.metadata.annotations[key] != object.get(input.request, ["oldObject", "metadata", "annotations", key], "")
}

fields := data.fields[manifest.apiVersion][manifest.kind] if {
  manifest.kind == input.request.kind.kind
  manifest.metadata.name == input.request.object.metadata.name
}

undeclared contains array.concat(path, [field]) if {
  schema := fields
  walk(manifest, [path, value])
  is_object(value)
  declared := schema[concat(".", [step | some step in path; is_string(step)])]
  some field, _ in value
  not declared[field]
}
`;

function flatten({ properties, items }: Schema, path: string[] = []): [string, object][] {
  if (properties === undefined) return items === undefined ? [] : flatten(items, path);
  const own = Object.fromEntries([...properties.keys()].map((key) => [key, true]));
  return [
    [path.join('.'), own],
    ...[...properties].flatMap(([key, child]) => flatten(child, [...path, key])),
  ];
}

/** Whether each review is allowed, asked over no more connections than the load uses. */
export async function verdictsOf(url: string, ca: string, reviews: readonly string[]): Promise<unknown[]> {
  const agent = new Agent({ ca, keepAlive: true, maxSockets: CONNECTIONS });
  const answers = await Promise.all(reviews.map((review) => send(url, { agent }, review)));
  agent.destroy();
  return answers.map(({ json }) => valueAt(json, 'response', 'allowed'));
}

async function startPeer(program: string, args: (port: number) => string[], ca: string): Promise<Peer> {
  const port = await freePort();
  const peer = { ...start(program, args(port)), url: `https://127.0.0.1:${port}/` };
  await until(program, () => send(peer.url, { ca }));
  return peer;
}

export async function startOpa(
  parent: string,
  { ca, certFile, keyFile }: Certificate,
  checks: boolean,
): Promise<Peer> {
  const folder = mkdtempSync(join(parent, 'opa-'));
  const kind = await bundledSchemas(DEFAULT_KUBE_VERSION).lookup({
    group: 'apps',
    version: 'v1',
    kind: 'Deployment',
  });
  writeFileSync(
    join(folder, 'data.json'),
    JSON.stringify({
      fields: { 'apps/v1': { Deployment: Object.fromEntries(flatten(kind?.schemaOf('v1') as Schema)) } },
    }),
  );
  writeFileSync(join(folder, 'policy.rego'), checks ? SAME_CHECK : answer('true'));
  const flags = [
    '--server',
    '--skip-version-check',
    '--log-level=error',
    `--tls-cert-file=${certFile}`,
    `--tls-private-key-file=${keyFile}`,
  ];
  return startPeer(
    await findProgram('opa'),
    (port) => ['run', ...flags, `--addr=127.0.0.1:${port}`, folder],
    ca,
  );
}

export function startBareRoute({ ca, certFile, keyFile }: Certificate): Promise<Peer> {
  const script = new URL('bare-route.ts', import.meta.url).pathname;
  return startPeer(process.execPath, (port) => ['--import=tsx', script, String(port), certFile, keyFile], ca);
}
