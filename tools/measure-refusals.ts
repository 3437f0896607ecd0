// Puts other projects' valid and invalid examples to the API server and to `check`. See docs/accuracy.md.
// Usage: tsx tools/measure-refusals.ts [--crds PATH]... FOLDER...
import { statSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { connect } from '../src/client/api.js';
import { collectionPath } from '../src/client/discovery.js';
import { filesBelow } from '../src/commands/read-files.js';
import { arrayAt, isObject, parseJson, stringAt, valueAt } from '../src/manifest/json.js';
import { groupKindOf, type Manifest } from '../src/manifest/manifest.js';
import { describeDoubt } from '../src/report/doubts.js';
import { writableResources } from '../src/scan/inventory.js';
import { isCrd } from '../src/schema/crd.js';
import { startControlPlane } from './cluster/control-plane.js';
import { fieldgate } from './cluster/fieldgate.js';
import { installCrds, manifestsIn } from './corpus.js';

const { values, positionals } = parseArgs({
  options: { crds: { type: 'string', multiple: true, default: [] } },
  allowPositionals: true,
});
const manifestsAt = (path: string): Manifest[] =>
  manifestsIn(statSync(path).isDirectory() ? filesBelow(path) : [path]);

const cluster = await startControlPlane();
const crds = values.crds.flatMap(manifestsAt).filter(isCrd);
if (crds.length > 0)
  await installCrds(
    cluster,
    crds.map(({ object }) => object),
  );
const listed = await writableResources(connect(cluster.kubeconfig, 30_000), () => {
  throw new Error('discovery failed');
});
const resources = new Map(listed.map((resource) => [groupKindOf(resource), resource]));

for (const folder of positionals) {
  const cases: { at: string; text: string; refusal?: string }[] = [];
  for (const { object, type, place } of manifestsAt(folder)) {
    const resource = resources.get(groupKindOf(type));
    if (resource === undefined) continue;
    const metadata = { ...(isObject(object.metadata) ? object.metadata : {}), namespace: 'default' };
    const text = JSON.stringify({ ...object, metadata });
    const namespace = resource.namespaced ? 'default' : undefined;
    const path = collectionPath({ ...resource, version: type.version }, namespace);
    // With strict validation the server would stop at an undeclared field, which is not what is measured.
    const { status, json } = await cluster.api('POST', `${path}?dryRun=All&fieldValidation=Ignore`, text);
    // The version is not served, or an admission plugin misses something in this cluster.
    if (status === 404 || status === 403) continue;
    const refusal = status < 300 || status === 409 ? undefined : (stringAt(json, 'message') ?? '');
    cases.push({ at: `${place.file ?? ''}:${place.line ?? ''}`, text, refusal });
  }

  const args = ['check', '-', `--kubeconfig=${cluster.kubeconfig}`, '--output=json'];
  const { stdout } = await fieldgate(args, { input: cases.map(({ text }) => text).join('\n---\n') });
  const findings = arrayAt(parseJson(stdout), 'findings').filter(
    (finding) => !/^(undeclared|lost)/.test(stringAt(finding, 'rule') ?? ''),
  );
  const linesWhere = (key: string, value: string): Set<unknown> =>
    new Set(findings.filter((one) => stringAt(one, key) === value).map((one) => valueAt(one, 'line')));
  const errors = linesWhere('level', 'error');
  const inBarePods = linesWhere('reason', describeDoubt({ type: 'bare-pod' }));
  const tally = { accepted: 0, 'false error': 0, error: 0, 'warning on a Pod': 0, missed: 0 };
  for (const [index, { at, refusal }] of cases.entries()) {
    const line = 2 * index + 1;
    const ifRefused = errors.has(line) ? 'error' : inBarePods.has(line) ? 'warning on a Pod' : 'missed';
    const outcome = refusal !== undefined ? ifRefused : errors.has(line) ? 'false error' : 'accepted';
    tally[outcome]++;
    if (outcome === 'missed' || outcome === 'false error')
      console.log(`${outcome}: ${at}: ${refusal?.slice(0, 300) ?? ''}`);
  }
  console.log(folder, tally);
}
await cluster.stop();
