// Random upgrades of real objects. Helm goes on past an object that fails, so one release tries many at once.
import { valueAt } from '../../src/manifest/json.js';
import { succeed } from '../../tools/cluster/processes.js';
import { releaseIn } from './deploys.js';
import { pathsIn } from './mutations.js';

export const HISTORIES = ['plain', 'edited', 'failed', 'rolled back', 'adopted', 'moved'];

/** A copy with one field removed, nulled, emptied or changed. */
export function changed(original, { pick }) {
  const object = structuredClone(original);
  const path = pick(pathsIn(object).filter(([first]) => first !== 'status')) ?? ['metadata', 'labels'];
  const [parent, step] = [valueAt(object, ...path.slice(0, -1)), path.at(-1)];
  const value = parent[step] ?? {};
  const how = pick([
    'removed',
    'nulled',
    'emptied',
    ...(typeof value === 'object' ? [] : ['changed', 'changed']),
  ]);
  if (how === 'removed' && Array.isArray(parent)) parent.splice(step, 1);
  else if (how === 'removed') delete parent[step];
  else if (how === 'nulled') parent[step] = null;
  else if (how === 'emptied') parent[step] = new value.constructor().valueOf();
  else if (typeof value === 'string')
    parent[step] = pick([`${value}x`, `${value}2`, value.toUpperCase(), 'other']);
  else parent[step] = typeof value === 'number' ? pick([value + 1, value * 2, -1]) : !value;
  return { object, path, how };
}

/** Under a name of its own, and without what only one object in a cluster can have. */
export function renamed(object, name) {
  const isTaken = (key, value) =>
    /^(nodePort|healthCheckNodePort)$/.test(key) || (/^clusterIPs?$/.test(key) && value !== 'None');
  const copy = JSON.parse(JSON.stringify(object, (key, value) => (isTaken(key, value) ? undefined : value)));
  const { labels, annotations = {} } = copy.metadata;
  const kept = Object.entries(annotations ?? {}).filter(([key]) => !key.startsWith('helm.sh/hook'));
  return {
    ...copy,
    metadata: { name, labels, annotations: kept.length ? Object.fromEntries(kept) : undefined },
  };
}

/** As a file of the chart, a manifest is not taken for a template again. */
export function helmWith(release, objects, flags = [], version = release.version) {
  const files = { 'all.yaml': objects.map((object) => `---\n${JSON.stringify(object)}\n`).join('') };
  return release.helm(['{{ .Files.Get "all.yaml" }}'], {
    files,
    flags: ['--disable-openapi-validation', ...flags],
    version,
  });
}

/** Installs the objects with fieldgate off, and lets a history happen to them. `pathOf` gives an object's URL. */
export async function releaseWith(cluster, { namespace, version, history, objects, pathOf, random }) {
  const release = await releaseIn(cluster, namespace, version);
  await release.setMode('off');
  const others = () => objects.map((object) => changed(object, random).object);
  if (history === 'adopted') {
    for (const object of objects)
      await cluster.api('POST', pathOf(object, namespace).replace(/\/[^/]*$/, '?fieldManager=other'), object);
  }
  const adopting = ['--take-ownership', ...(version === '4.2' ? ['--force-conflicts'] : [])];
  await succeed(
    helmWith(release, objects, history === 'adopted' ? adopting : [], history === 'moved' ? '3.19' : version),
  );
  if (history === 'edited') {
    for (const object of objects) {
      const { json } = await cluster.api('GET', pathOf(object, namespace));
      const pod = json.spec?.template?.spec;
      if (pod?.containers?.[0]) (pod.containers[0].env ??= []).push({ name: 'BY_HAND', value: 'a' });
      if (pod?.containers) (pod.volumes ??= []).push({ name: 'by-hand', emptyDir: {} });
      const { metadata, ...rest } = json;
      const edited = { ...changed({ ...rest, metadata: {} }, random).object, metadata };
      await cluster.api('PUT', `${pathOf(object, namespace)}?fieldManager=other`, edited);
    }
  }
  if (history === 'failed') {
    const refused = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'Refused' } };
    await helmWith(release, [
      ...others(),
      { ...refused, apiVersion: 'coordination.k8s.io/v1', kind: 'Lease' },
    ]);
  }
  if (history === 'rolled back') {
    await helmWith(release, others());
    await cluster.helm(['rollback', 'shop', '1', release.here], version);
  }
  return release;
}

/** The objects that Helm names as failed. Their names must end in "-n". With `--debug` Helm 3 names each. */
export function failedIn({ code, stderr }, objects) {
  const lines = stderr.split('\n').filter((line) => /error updating the resource|UPGRADE FAILED/.test(line));
  const report = /UPGRADE FAILED/.test(stderr)
    ? `${lines.join('\n')}${stderr.slice(stderr.indexOf('UPGRADE FAILED'))}`
    : '';
  return new Set(code === 0 ? [] : objects.filter(({ metadata }) => report.includes(metadata.name)));
}
