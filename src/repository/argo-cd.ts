import { existsSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { arrayAt, isObject, stringAt, stringsAt, valueAt } from '../manifest/json.js';
import { enter } from './bounds.js';
import { nameOf } from './catalogue.js';
import { CHART_FILE, readChartFile, versionAt, type LoadedChart } from './charts/chart.js';
import type { Install } from './charts/install.js';
import type { ChartStore } from './charts/store.js';
import { sourceOf, type Deployed } from './deployed.js';
import { excused, type GapError } from './gap.js';
import { overlay, type Kustomization } from './kustomize/kustomization.js';
import type { Layout } from './layout.js';
import { searchFolder } from './search.js';
import { embeddedIn, itemsOf, orNone, readSources, sourceAt, type Source, type Spot } from './sources.js';

export function isApplication({ type }: Deployed): boolean {
  return type.group === 'argoproj.io' && type.kind === 'Application';
}

/** What a generator fills in is not known here, so the values that an ApplicationSet gives are not checked. */
export function gapOfApplicationSet(deployed: Deployed): GapError | undefined {
  const { type, object, locate } = deployed;
  const template =
    type.group === 'argoproj.io' && type.kind === 'ApplicationSet'
      ? valueAt(object, 'spec', 'template', 'spec')
      : undefined;
  const sources = [valueAt(template, 'source'), ...arrayAt(template, 'sources')];
  if (!sources.some((source) => (valueAt(source, 'helm') ?? valueAt(source, 'chart')) !== undefined))
    return undefined;
  return excused(
    locate(['spec', 'template']),
    `ApplicationSet ${nameOf(deployed)}: its template is not expanded, so its chart is not rendered`,
  );
}

function sourcesOf(application: Deployed): Source[] {
  const spec = sourceAt(sourceOf(application), 'spec');
  const several = itemsOf(spec, 'sources');
  return several.length > 0 ? several : [sourceAt(spec, 'source')].filter(({ value }) => isObject(value));
}

function pathIn(
  source: Source,
  path: string | undefined,
  application: Deployed,
  layout: Layout,
): string | undefined {
  if (path === undefined || valueAt(source.value, 'plugin') !== undefined) return undefined;
  return layout.pathIn(layout.isOwnUrl(stringAt(source.value, 'repoURL')), path, application.file);
}

const folderOf = (source: Source, application: Deployed, layout: Layout): string | undefined =>
  pathIn(source, stringAt(source.value, 'path'), application, layout);

/** A folder of plain files needs no building: they are checked as they are. */
export function kustomizationsOfApplication(application: Deployed, layout: Layout): Kustomization[] {
  return sourcesOf(application).flatMap((source) => {
    const folder = folderOf(source, application, layout);
    const own = folder === undefined ? undefined : layout.kustomizations.at(folder);
    return own === undefined
      ? []
      : [layout.kustomizations.over(own, overlay(sourceAt(source, 'kustomize'), 'namespace'))];
  });
}

/** One for each source that is a chart. Each may reject with a GapError. */
export function installsOfApplication(
  application: Deployed,
  layout: Layout,
  charts: ChartStore,
): Promise<Install>[] {
  return sourcesOf(application).flatMap((source) => {
    const chart = chartOf(source, application, layout, charts);
    return chart === undefined
      ? []
      : [chart.then((loaded) => toInstall(loaded, source, application, layout))];
  });
}

function chartOf(
  source: Source,
  application: Deployed,
  layout: Layout,
  charts: ChartStore,
): Promise<LoadedChart> | undefined {
  const { value, locate } = source;
  const url = (stringAt(value, 'repoURL') ?? '').replace(/\/$/, '');
  const [name, path, version] = [
    stringAt(value, 'chart'),
    stringAt(value, 'path'),
    versionAt(value, 'targetRevision'),
  ];
  // A registry is written with no scheme, or as a whole with the chart's name.
  if (name !== undefined)
    return charts.find({ name, version, repository: url.includes('://') ? url : `oci://${url}` }, () =>
      locate(['chart']),
    );
  if (url.startsWith('oci://') && valueAt(value, 'helm') !== undefined)
    return charts.find(
      { name: posix.basename(url), version, repository: url.slice(0, url.lastIndexOf('/')) },
      () => locate(['repoURL']),
    );

  if (path === undefined) return undefined;
  const excuse = (reason: string): Promise<never> =>
    Promise.reject(excused(locate(['path']), `Application ${nameOf(application)}: ${reason}`));
  if (valueAt(value, 'plugin') !== undefined) return excuse('plugins are not run');
  const folder = folderOf(source, application, layout);
  if (folder === undefined)
    return valueAt(value, 'helm') === undefined
      ? excuse('its path was not found in this repository')
      : charts.find({ name: posix.basename(path) }, () => locate(['path']));
  if (layout.kustomizations.at(folder) !== undefined) return undefined;
  if (existsSync(join(folder, CHART_FILE))) return charts.load(folder);
  const { files } = searchFolder(folder, {
    root: layout.root,
    excludes: () => false,
    wants: (file) => file.endsWith('.jsonnet'),
  });
  return files.some((file) => dirname(file) === folder) ? excuse('Jsonnet is not run') : undefined;
}

function toInstall(chart: LoadedChart, source: Source, application: Deployed, layout: Layout): Install {
  const helm = sourceAt(source, 'helm');
  const files = itemsOf(helm, 'valueFiles').map((entry) => readValueFile(entry, chart, application, layout));
  const object = sourceAt(helm, 'valuesObject');
  const parameters = itemsOf(helm, 'parameters').map(({ value, locate }) => {
    // Argo CD escapes commas, except in a list.
    const text = (versionAt(value, 'value') ?? '').replace(/\$\{?(ARGOCD_\w+|KUBE_VERSION)\}?/g, '${$1}');
    const escaped = /^\{.*\}$/.test(text) ? text : text.replace(/(?<!\\),/g, '\\,');
    const flag = valueAt(value, 'forceString') === true ? '--set-string' : '--set';
    return { flag: `${flag}=${stringAt(value, 'name') ?? ''}=${escaped}`, spot: () => locate(['name']) };
  });
  return {
    chart,
    name: stringAt(helm.value, 'releaseName') ?? nameOf(application),
    namespace:
      stringAt(helm.value, 'namespace') ?? stringAt(application.object, 'spec', 'destination', 'namespace'),
    values: [
      ...files.flatMap((found) => found ?? []),
      ...(isObject(object.value) ? [object] : embeddedIn(sourceAt(helm, 'values'))),
    ],
    sets: parameters,
    flags: stringsAt(helm.value, 'apiVersions').map((apiVersion) => `--api-versions=${apiVersion}`),
    spot: () => source.locate([valueAt(source.value, 'chart') === undefined ? 'path' : 'chart']),
    lacksValues:
      files.includes(undefined) ||
      itemsOf(helm, 'fileParameters').length > 0 ||
      application.lacks !== undefined,
    skipsSchema: valueAt(helm.value, 'skipSchemaValidation') === true,
  };

  /** Absent if the file is kept elsewhere. */
  function readValueFile(
    { value, locate }: Source,
    from: LoadedChart,
    owner: Deployed,
    { root }: Layout,
  ): Source[] | undefined {
    const spot = (): Spot => locate([]);
    if (typeof value !== 'string' || value.includes('://') || /[*?]|.\$/.test(value)) return undefined;
    const [, ref, rest] = /^\$([^/]+)\/(.*)/.exec(value) ?? [];
    const holder =
      ref === undefined ? source : sourcesOf(owner).find((other) => stringAt(other.value, 'ref') === ref);
    const isOptional = valueAt(helm.value, 'ignoreMissingValueFiles') === true;
    if (ref !== undefined || value.startsWith('/')) {
      const file = holder && pathIn(holder, rest ?? value, owner, layout);
      return file === undefined ? undefined : readSources(file);
    }
    if (folderOf(source, owner, layout) === undefined) {
      const packed = readChartFile(from, posix.normalize(value));
      return packed && [{ value: packed.value, locate: spot }];
    }
    const read = (): string[] => [enter(root, dirname(from.spot.file), value, spot).path];
    return (isOptional ? orNone(read) : read()).flatMap(readSources);
  }
}
