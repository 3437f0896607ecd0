import { existsSync } from 'node:fs';
import { join, posix, relative } from 'node:path';
import { arrayAt, entriesAt, isObject, stringAt, stringsAt, valueAt, type Json } from '../manifest/json.js';
import { holdsPlaceholder, holdsUnknownValue, type Variables } from '../manifest/placeholders.js';
import { dataOf, nameOf, namespaceOf, type Find } from './catalogue.js';
import { readChartFile, versionAt, type LoadedChart } from './charts/chart.js';
import type { Install } from './charts/install.js';
import type { ChartStore } from './charts/store.js';
import { sourceOf, type Deployed } from './deployed.js';
import { excused } from './gap.js';
import { overlay, type Kustomization } from './kustomize/kustomization.js';
import type { Layout } from './layout.js';
import { embeddedIn, itemsOf, sourceAt, type Source, type Spot } from './sources.js';

/** What `flux bootstrap` calls the repository that it runs from. */
const OWN_SOURCE = 'flux-system';
const MAX_RELEASE_NAME = 53;

export function isFluxKustomization({ type }: Deployed): boolean {
  return type.group === 'kustomize.toolkit.fluxcd.io' && type.kind === 'Kustomization';
}

export function isHelmRelease({ type }: Deployed): boolean {
  return type.group === 'helm.toolkit.fluxcd.io' && type.kind === 'HelmRelease';
}

function follow(reference: Json | undefined, find: Find): Deployed | undefined {
  return find(
    stringAt(reference, 'kind') ?? '',
    stringAt(reference, 'name'),
    stringAt(reference, 'namespace'),
  );
}

/** A path in the source that a reference names, if that source is this repository. */
function inSource(
  reference: Json | undefined,
  path: string,
  from: Deployed,
  find: Find,
  layout: Layout,
): string | undefined {
  if (stringAt(reference, 'kind') === 'ExternalArtifact') {
    const copied = copiedFrom(reference, path, find);
    return copied && inSource(copied.source, copied.path, from, find, layout);
  }
  if (!['GitRepository', 'OCIRepository', 'Bucket'].includes(stringAt(reference, 'kind') ?? ''))
    return undefined;
  if (stringAt(reference, 'name') === OWN_SOURCE) return layout.pathIn(true, path, from.file);
  const source = stringAt(reference, 'kind') === 'GitRepository' ? follow(reference, find) : undefined;
  const isOwn = layout.isOwnUrl(stringAt(source?.object, 'spec', 'url'));
  // Another branch may hold quite other files, so there only a path that exists here counts.
  const isOtherBranch = !/^(main|master)$/.test(stringAt(source?.object, 'spec', 'ref', 'branch') ?? 'main');
  return layout.pathIn(isOwn && isOtherBranch ? undefined : isOwn, path, from.file);
}

/** Where an ArtifactGenerator takes a path of its artifact from, if it copies a whole folder there. */
function copiedFrom(
  reference: Json | undefined,
  path: string,
  find: Find,
): { source: Json; path: string } | undefined {
  const name = stringAt(reference, 'name');
  const spec = find('ArtifactGenerator', name, stringAt(reference, 'namespace'))?.object.spec;
  const artifact = arrayAt(spec, 'artifacts').find((entry) => stringAt(entry, 'name') === name);
  const wanted = posix.join('/', path, '/');
  return arrayAt(artifact, 'copy')
    .flatMap((copy) => {
      const [, alias, folder = ''] =
        /^@([^/]+)\/((?:[^*]*\/)?)(?:\*\*)?$/.exec(stringAt(copy, 'from') ?? '') ?? [];
      const to = (stringAt(copy, 'to') ?? '').replace('@artifact', '');
      const source = arrayAt(spec, 'sources').find((entry) => stringAt(entry, 'alias') === alias);
      const isCopied =
        alias !== undefined && wanted.startsWith(to) && stringAt(source, 'kind') !== 'ExternalArtifact';
      return source && isCopied ? [{ source, path: folder + wanted.slice(to.length) }] : [];
    })
    .at(-1);
}

/** What a Flux Kustomization builds. Throws a GapError. */
export function kustomizationOfFlux(owner: Deployed, find: Find, layout: Layout): Kustomization {
  const spec = sourceAt(sourceOf(owner), 'spec');
  const folder = inSource(
    valueAt(spec.value, 'sourceRef'),
    stringAt(spec.value, 'path') ?? '.',
    owner,
    find,
    layout,
  );
  if (folder === undefined)
    throw excused(
      spec.locate(['path']),
      `Kustomization ${nameOf(owner)}: its path was not found in this repository`,
    );
  const components = stringsAt(spec.value, 'components').filter(
    (path) => valueAt(spec.value, 'ignoreMissingComponents') !== true || existsSync(join(folder, path)),
  );
  const changes = overlay(
    { ...spec, value: { ...(isObject(spec.value) ? spec.value : {}), components } },
    'targetNamespace',
  );
  const own = layout.kustomizations.at(folder);
  if (own !== undefined) return layout.kustomizations.over(own, changes);
  const resources = layout.resourcesIn(folder).map((path) => `./${relative(folder, path)}`);
  return layout.kustomizations.of({ ...changes, value: { ...changes.value, resources } }, folder);
}

/** Absent where Flux substitutes nothing. */
export function variablesOf(owner: Deployed, find: Find): Variables | undefined {
  const postBuild = valueAt(owner.object, 'spec', 'postBuild');
  if (!isObject(postBuild)) return undefined;
  const referred = arrayAt(postBuild, 'substituteFrom').flatMap((reference) => {
    const holder = follow(reference, find);
    return holder === undefined ? [] : [...dataOf(holder)].map(([name, { value }]) => [name, value] as const);
  });
  const given = entriesAt(postBuild, 'substitute').map(
    ([name, value]) => [name, typeof value === 'string' ? value : JSON.stringify(value ?? '')] as const,
  );
  return new Map([...referred, ...given].map(([name, value]) => [name, value.replaceAll('\n', '')]));
}

/** Throws a GapError. */
export async function installOfHelmRelease(
  release: Deployed,
  find: Find,
  layout: Layout,
  charts: ChartStore,
): Promise<Install> {
  const spec = sourceAt(sourceOf(release), 'spec');
  const spot = (): Spot =>
    spec.locate([valueAt(spec.value, 'chartRef') === undefined ? 'chart' : 'chartRef']);
  const { chart, valuesFiles } = await chartOf(release, find, layout, charts, spot);
  const values: Source[] = valuesFiles.flatMap((name) => {
    // They are named from the root of the source, which for a chart in git is not the chart's folder.
    const own = [...chart.files.keys()].filter((file) => `/${posix.normalize(name)}`.endsWith(`/${file}`));
    return (
      readChartFile(chart, own.sort((a, b) => b.length - a.length)[0] ?? '') ?? [
        { value: undefined, locate: spot },
      ]
    );
  });
  let lacksValues = values.some(({ value }) => value === undefined);
  const sets: NonNullable<Install['sets']>[number][] = [];
  for (const reference of itemsOf(spec, 'valuesFrom')) {
    const holder = follow(reference.value, find);
    const entry = holder && dataOf(holder).get(stringAt(reference.value, 'valuesKey') ?? 'values.yaml');
    const targetPath = stringAt(reference.value, 'targetPath');
    const isKnown = entry !== undefined && !holdsUnknownValue(entry.value);
    if (targetPath !== undefined) {
      const text =
        isKnown && !/[,\\\n]|^['"]/.test(entry.value) && !holdsPlaceholder(entry.value)
          ? entry.value
          : '${unknown}';
      sets.push({ flag: `--set=${targetPath}=${text}`, spot: () => reference.locate(['targetPath']) });
    } else if (isKnown) values.push(...embeddedIn(entry));
    else lacksValues = true;
  }

  const target = stringAt(spec.value, 'targetNamespace');
  const name = stringAt(spec.value, 'releaseName') ?? [target, nameOf(release)].filter(Boolean).join('-');
  const patched = arrayAt(spec.value, 'postRenderers').flatMap((renderer) =>
    entriesAt(renderer, 'kustomize').flatMap(([field, patches]) =>
      field === 'images' ? [] : arrayAt(patches),
    ),
  );
  return {
    chart,
    // Flux shortens a long name, and fills in a variable.
    name: name
      .replace(/\$\{[^}]*\}/g, 'x')
      .slice(0, MAX_RELEASE_NAME)
      .replace(/[-.]+$/, ''),
    namespace: target ?? namespaceOf(release),
    values: [...values, sourceAt(spec, 'values')],
    sets,
    flags: valueAt(spec.value, 'install', 'disableHooks') === true ? ['--no-hooks'] : [],
    spot,
    lacksValues: lacksValues || release.lacks !== undefined,
    skipsSchema: valueAt(spec.value, 'install', 'disableSchemaValidation') === true,
    isPatched: (kind) => patched.some((patch) => (stringAt(patch, 'target', 'kind') ?? kind).includes(kind)),
  };
}

async function chartOf(
  release: Deployed,
  find: Find,
  layout: Layout,
  charts: ChartStore,
  spot: () => Spot,
): Promise<{ chart: LoadedChart; valuesFiles: string[] }> {
  const reference = valueAt(release.object, 'spec', 'chartRef');
  const referred = follow(reference, find);
  const spec =
    reference === undefined ? valueAt(release.object, 'spec', 'chart', 'spec') : referred?.object.spec;

  if (referred?.type.kind === 'OCIRepository') {
    const url = (stringAt(spec, 'url') ?? '').replace(/\/$/, '');
    // A tag cannot hold a plus sign.
    const version =
      stringAt(spec, 'ref', 'semver') ?? versionAt(spec, 'ref', 'tag')?.replace(/@.*/, '').replace('_', '+');
    const remote = { name: posix.basename(url), version, repository: url.slice(0, url.lastIndexOf('/')) };
    return {
      chart: await charts.find({ ...remote, plainHttp: valueAt(spec, 'insecure') === true }, spot),
      valuesFiles: [],
    };
  }

  const name = stringAt(spec, 'chart');
  if (name === undefined)
    throw excused(
      spot(),
      `HelmRelease ${nameOf(release)}: the source of its chart was not found in this repository`,
    );
  const valuesFiles = stringsAt(spec, 'valuesFiles');
  const sourceRef = valueAt(spec, 'sourceRef');
  const path = inSource(sourceRef, name, release, find, layout);
  if (path !== undefined) return { chart: await charts.load(path), valuesFiles };
  if (stringAt(sourceRef, 'kind') !== 'HelmRepository')
    return { chart: await charts.find({ name: posix.basename(name) }, spot), valuesFiles };
  const source = follow(sourceRef, find)?.object.spec;
  const remote = { name, version: versionAt(spec, 'version'), repository: stringAt(source, 'url') };
  const plainHttp = valueAt(source, 'insecure') === true && stringAt(source, 'type') === 'oci';
  return { chart: await charts.find({ ...remote, plainHttp }, spot), valuesFiles };
}
