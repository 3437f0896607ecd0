// Compares what each Flux Kustomization of a repository builds here with `flux build kustomization --dry-run`.
// Flux edits the folders while it builds, so give it a copy: npx tsx tools/compare-with-flux.ts REPOSITORY
import { spawnSync } from 'node:child_process';
import { realpathSync } from 'node:fs';
import { relative } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { readDocuments } from '../src/manifest/documents.js';
import { entriesAt, isObject, stringAt, valueAt, type Json, type JsonObject } from '../src/manifest/json.js';
import type { Manifest } from '../src/manifest/manifest.js';
import { holdsPlaceholder } from '../src/manifest/placeholders.js';
import { openHelm } from '../src/repository/charts/helm.js';
import { openChartStore } from '../src/repository/charts/store.js';
import { isManifest } from '../src/repository/deployed.js';
import { openDeployments } from '../src/repository/deployments.js';
import { postBuildOf, variablesOf } from '../src/repository/flux/post-build.js';
import { openLayout } from '../src/repository/layout.js';
import { nameOf } from '../src/repository/references.js';
import { select } from '../src/repository/selection.js';
import { openWorkspace } from '../src/repository/workspace.js';

const root = realpathSync(process.argv[2] ?? '.');
const workspace = openWorkspace(false, () => undefined);
const excludes = (): boolean => false;
const layout = openLayout(root, excludes);
const deployments = openDeployments(select([root], layout, excludes), layout, excludes, {
  root,
  workspace,
  helm: openHelm(workspace, () => Promise.resolve(undefined)),
  charts: openChartStore(root, [], workspace),
  onGap: () => undefined,
});
await deployments.settle();

const counts = { builds: 0, objects: 0, different: 0, notBuiltByFlux: 0, notWholeHere: 0 };
for (const { owner, kustomization, objects, isWhole } of deployments.builds) {
  if (owner === undefined) continue;
  if (!isWhole) {
    counts.notWholeHere++;
    continue;
  }
  // Flux's dry run reads no ConfigMap or Secret. So both get the variables inline, with a word for each unknown one.
  const { values } = variablesOf(owner, deployments.findFor(owner));
  const text = JSON.stringify(objects.map(({ object }) => object));
  const used = [...text.matchAll(/\$\{(\w+)\}/g)].map(([, name = '']) => [name, 'unknown']);
  const known = [...values].map(([name, value]) => [name, holdsPlaceholder(value) ? 'unknown' : value]);
  const substitute = Object.fromEntries([...used, ...known]) as JsonObject;
  const spec = Object.fromEntries(entriesAt(owner.object, 'spec'));
  const postBuild = spec.postBuild && { substitute };
  const metadata = { name: nameOf(owner), namespace: 'flux-system' };
  const inlined = { ...owner, object: { ...owner.object, metadata, spec: { ...spec, postBuild } } };

  const file = workspace.writeFile(JSON.stringify(inlined.object));
  const flags = ['--dry-run', `--path=${kustomization.folder}`, `--kustomization-file=${file}`];
  const flux = spawnSync('flux', ['build', 'kustomization', metadata.name, ...flags], {
    cwd: root,
    encoding: 'utf8',
    maxBuffer: Infinity,
  });
  const name = `${nameOf(owner)} (${relative(root, kustomization.folder)})`;
  if (flux.status !== 0) {
    counts.notBuiltByFlux++;
    console.log(`${name}: flux fails: ${flux.error?.message ?? flux.stderr.slice(0, 300)}`);
    continue;
  }
  const ours = byIdentity(objects.map(postBuildOf(inlined, () => undefined, true)));
  const theirs = byIdentity([...readDocuments(flux.stdout)].filter(isManifest));
  counts.builds++;
  for (const identity of new Set([...ours.keys(), ...theirs.keys()])) {
    counts.objects++;
    const path = differenceOf(ours.get(identity), theirs.get(identity));
    if (path === undefined) continue;
    counts.different++;
    console.log(`${name}: ${identity} differs at ${path}`);
  }
}
workspace.close();
console.log(counts);
process.exitCode = counts.different > 0 || counts.builds === 0 ? 1 : 0;

/** Without Flux's own labels, and without the values of Secrets, which it masks. */
function byIdentity(manifests: readonly Manifest[]): Map<string, Json> {
  return new Map(
    manifests.map(({ object, type }) => {
      const labels = entriesAt(object, 'metadata', 'labels').filter(
        ([key]) => !/^kustomize\.toolkit\.fluxcd\.io\/name(space)?$/.test(key),
      );
      const metadata = {
        ...Object.fromEntries(entriesAt(object, 'metadata')),
        labels: Object.fromEntries(labels),
      };
      const masked = type.kind === 'Secret' && /ENC\[|SOPS|KipTT1BTKi/.test(JSON.stringify(object));
      const names = ['namespace', 'name'].map((key) => stringAt(object, 'metadata', key));
      return [[type.group, type.kind, ...names].join('/'), masked ? { metadata } : { ...object, metadata }];
    }),
  );
}

function differenceOf(ours: Json | undefined, theirs: Json | undefined): string | undefined {
  if (isDeepStrictEqual(ours, theirs)) return undefined;
  if (!isObject(ours) || !isObject(theirs)) return '.';
  const key =
    Object.keys({ ...ours, ...theirs }).find((one) => !isDeepStrictEqual(ours[one], theirs[one])) ?? '';
  return `.${key}${differenceOf(valueAt(ours, key), valueAt(theirs, key)) ?? ''}`;
}
