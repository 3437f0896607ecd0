import { existsSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { arrayAt, isObject, stringAt, stringsAt, valueAt } from '../../manifest/json.js';
import { enter } from '../bounds.js';
import { nameOf } from '../references.js';
import { CHART_FILE, readChartFile, versionAt, type LoadedChart } from '../charts/chart.js';
import { literalFlag } from '../charts/helm.js';
import type { Install } from '../charts/install.js';
import type { ChartStore } from '../charts/store.js';
import type { Deployed, Renderers } from '../deployed.js';
import { excused, type GapError } from '../gap.js';
import type { Kustomization } from '../kustomize/kustomization.js';
import type { Layout } from '../layout.js';
import { searchFolder } from '../search.js';
import { embeddedIn, itemsOf, orNone, readSources, sourceAt, type Source, textOfFile } from '../sources.js';
import { editsOf } from './edits.js';
import { folderOf, pathIn, sourcesOf, withVariables } from './sources.js';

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

/** A folder of plain files needs no building: they are checked as they are. */
export function kustomizationsOfApplication(application: Deployed, layout: Layout): Kustomization[] {
  return sourcesOf(application, layout).flatMap((source) => {
    const own = kustomizationOf(source, application, layout);
    return own === undefined
      ? []
      : [layout.kustomizations.edit(own, editsOf(sourceAt(source, 'kustomize'), own))];
  });
}

function kustomizationOf(source: Source, application: Deployed, layout: Layout): Kustomization | undefined {
  const folder = folderOf(source, application, layout);
  if (folder === undefined) return undefined;
  const isChart = isObject(valueAt(source.value, 'helm')) && existsSync(join(folder, CHART_FILE));
  return isChart ? undefined : layout.kustomizations.at(folder);
}

/** One for each source that is a chart. Each promise may reject with a GapError. */
export function chartsOfApplication(
  application: Deployed,
  layout: Layout,
  { charts, onGap }: Renderers,
): { chart: Promise<LoadedChart>; install: () => Promise<Install> }[] {
  return sourcesOf(application, layout).flatMap((source) => {
    const chart = chartOf(source, application, layout, charts);
    return chart === undefined
      ? []
      : [{ chart, install: async () => toInstall(await chart, source, application, layout, onGap) }];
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
  if (kustomizationOf(source, application, layout) !== undefined) return undefined;
  if (existsSync(join(folder, CHART_FILE))) return charts.load(folder);
  const { files } = searchFolder(folder, {
    root: layout.root,
    excludes: () => false,
    wants: (file) => file.endsWith('.jsonnet'),
  });
  return files.some((file) => dirname(file) === folder || valueAt(value, 'directory', 'recurse') === true)
    ? excuse('Jsonnet is not run')
    : undefined;
}

function toInstall(
  chart: LoadedChart,
  source: Source,
  application: Deployed,
  layout: Layout,
  onGap: Renderers['onGap'],
): Install {
  const helm = sourceAt(source, 'helm');
  const files = itemsOf(helm, 'valueFiles').map((entry) => readValueFile(entry));
  const object = sourceAt(helm, 'valuesObject');
  const parameters = itemsOf(helm, 'parameters').map(({ value, locate }) => {
    // Argo CD escapes commas, except in a list.
    const text = withVariables(versionAt(value, 'value') ?? '');
    const escaped = /^\{.*\}$/.test(text) ? text : text.replace(/(?<!\\),/g, '\\,');
    const flag = valueAt(value, 'forceString') === true ? '--set-string' : '--set';
    return { flag: `${flag}=${stringAt(value, 'name') ?? ''}=${escaped}`, place: () => locate(['name']) };
  });
  const fileParameters = itemsOf(helm, 'fileParameters').map((entry) => {
    const [file] = fileOf(sourceAt(entry, 'path')) ?? [];
    const text = file === undefined ? '${unknown}' : textOfFile(file);
    const flag = literalFlag(stringAt(entry.value, 'name') ?? '', text);
    return { flag, place: () => entry.locate(['name']), isKnown: file !== undefined };
  });
  const hasStandIns =
    parameters.some(({ flag }) => /\$\{(ARGOCD|KUBE)_/.test(flag)) ||
    fileParameters.some(({ isKnown }) => !isKnown);
  const kubeVersion = versionAt(helm.value, 'kubeVersion');
  return {
    chart,
    name: stringAt(helm.value, 'releaseName') ?? nameOf(application),
    namespace:
      stringAt(helm.value, 'namespace') ?? stringAt(application.object, 'spec', 'destination', 'namespace'),
    values: [
      ...files.flatMap((found) => found ?? []),
      ...(isObject(object.value) ? [object] : embeddedIn(sourceAt(helm, 'values'))),
    ],
    sets: [...parameters, ...fileParameters],
    flags: [
      ...stringsAt(helm.value, 'apiVersions').map((apiVersion) => `--api-versions=${apiVersion}`),
      ...(kubeVersion ? [`--kube-version=${kubeVersion}`] : []),
      ...(valueAt(helm.value, 'skipTests') === true ? ['--skip-tests'] : []),
    ],
    variables: hasStandIns ? 'unresolved' : application.variables,
    place: () => source.locate([valueAt(source.value, 'chart') === undefined ? 'path' : 'chart']),
    lacksValues: files.includes(undefined) || application.lacks !== undefined,
    skipsSchema: valueAt(helm.value, 'skipSchemaValidation') === true,
    isOnlyRendered: true,
  };

  /** Absent if the file is kept elsewhere. */
  function readValueFile(entry: Source): Source[] | undefined {
    const found = fileOf(entry);
    if (found !== undefined) return found.flatMap(readSources);
    const packed = readChartFile(chart, posix.normalize(stringAt(entry.value) ?? ''));
    if (packed !== undefined) return [{ value: packed.value, locate: () => entry.locate([]) }];
    onGap(
      excused(
        entry.locate([]),
        'these values are not a file of this repository, so the chart is checked without them',
      ),
    );
    return undefined;
  }

  /** Absent if the file is not in this repository, and empty if it may be missing and is. */
  function fileOf({ value, locate }: Source): string[] | undefined {
    if (typeof value !== 'string' || value.includes('://') || /[*?]|.\$/.test(value)) return undefined;
    const [, ref, rest] = /^\$([^/]+)\/(.*)/.exec(value) ?? [];
    if (ref !== undefined || value.startsWith('/')) {
      const holder =
        ref === undefined
          ? source
          : sourcesOf(application, layout).find((other) => stringAt(other.value, 'ref') === ref);
      const file = holder && pathIn(holder, rest ?? value, application, layout);
      return file === undefined ? undefined : [file];
    }
    const folder = folderOf(source, application, layout);
    if (folder === undefined) return undefined;
    const find = (): string[] => [enter(layout.root, folder, value, () => locate([])).path];
    return valueAt(helm.value, 'ignoreMissingValueFiles') === true ? orNone(find) : find();
  }
}
