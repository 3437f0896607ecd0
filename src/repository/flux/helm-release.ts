import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import { stringAt, valueAt } from '../../manifest/json.js';
import type { FilePlace, Manifest } from '../../manifest/manifest.js';
import { readChartFile, VALUES_FILE, versionAt, type LoadedChart } from '../charts/chart.js';
import type { Install } from '../charts/install.js';
import type { ChartStore } from '../charts/store.js';
import { sourceOf, type Deployed, type Renderers } from '../deployed.js';
import { excused, GapError } from '../gap.js';
import type { Layout } from '../layout.js';
import { nameOf, namespaceOf, type Find } from '../references.js';
import { itemsOf, readSources, sourceAt, type Source } from '../sources.js';
import { follow, inSource } from './artifacts.js';
import { valuesOf } from './values.js';

const MAX_RELEASE_NAME = 53;
const HASH_LENGTH = 12;

export function isHelmRelease({ type }: Manifest): boolean {
  return type.group === 'helm.toolkit.fluxcd.io' && type.kind === 'HelmRelease';
}

/** Throws a GapError. */
export async function installOfHelmRelease(
  release: Deployed,
  find: Find,
  layout: Layout,
  { charts, helm }: Renderers,
): Promise<Install> {
  const spec = sourceAt(sourceOf(release), 'spec');
  const { chart, files } = withValuesFiles(
    await chartOfHelmRelease(release, find, layout, charts),
    release,
    find,
    layout,
  );
  const { layers, isPartial, hasStandIns } = await valuesOf(spec, find, helm);
  const target = stringAt(spec.value, 'targetNamespace');
  const name = stringAt(spec.value, 'releaseName') || [target, nameOf(release)].filter(Boolean).join('-');
  return {
    chart,
    name: shortened(name.replace(/\$\{[^}]*\}/g, 'x')),
    namespace: target ?? namespaceOf(release),
    values: [...files, ...layers],
    flags: valueAt(spec.value, 'install', 'disableHooks') === true ? ['--no-hooks'] : [],
    place: () => chartPlaceOf(release),
    lacksValues: isPartial || release.lacks !== undefined,
    variables: hasStandIns ? 'unresolved' : release.variables,
    skipsSchema: valueAt(spec.value, 'install', 'disableSchemaValidation') === true,
    postRendering: spec,
  };
}

function chartPlaceOf({ object, locate }: Deployed): FilePlace {
  return locate(['spec', valueAt(object, 'spec', 'chartRef') === undefined ? 'chart' : 'chartRef']);
}

function shortened(name: string): string {
  if (name.length <= MAX_RELEASE_NAME) return name;
  const hash = createHash('sha256').update(name).digest('hex').slice(0, HASH_LENGTH);
  return `${name.slice(0, MAX_RELEASE_NAME - HASH_LENGTH - 1)}-${hash}`;
}

/** What says which chart it is: a part of the HelmRelease, or of the object that it refers to. */
function chartSpecOf(release: Deployed, find: Find): { spec: Source; kind?: string } {
  const reference = valueAt(release.object, 'spec', 'chartRef');
  const referred = follow(reference, find);
  return referred === undefined
    ? { spec: sourceAt(sourceOf(release), 'spec', 'chart', 'spec') }
    : { spec: sourceAt(sourceOf(referred), 'spec'), kind: referred.type.kind };
}

/** `valuesFiles` take the place of the chart's defaults. Throws a GapError. */
function withValuesFiles(
  chart: LoadedChart,
  release: Deployed,
  find: Find,
  layout: Layout,
): { chart: LoadedChart; files: Source[] } {
  const { spec } = chartSpecOf(release, find);
  const sourceRef = valueAt(spec.value, 'sourceRef');
  const entries = itemsOf(spec, 'valuesFiles');
  if (entries.length === 0) return { chart, files: [] };

  // They are named from the root of the source, which for a chart in git is not the chart's folder.
  const isPacked = stringAt(sourceRef, 'kind') === 'HelmRepository';
  const folder = isPacked ? '/' : posix.join('/', stringAt(spec.value, 'chart') ?? '');
  const inChart = ({ value }: Source): string =>
    posix.relative(folder, posix.join('/', stringAt(value) ?? ''));
  const keepsDefaults = entries.slice(0, 1).map(inChart).includes(VALUES_FILE);
  const files = entries.slice(Number(keepsDefaults)).flatMap((entry) => {
    const path = isPacked
      ? undefined
      : inSource(sourceRef, stringAt(entry.value) ?? '', release, find, layout);
    if (path !== undefined) return readSources(path);
    if (chart.files.has(inChart(entry)))
      return [{ value: readChartFile(chart, inChart(entry))?.value, locate: () => entry.locate([]) }];
    if (valueAt(spec.value, 'ignoreMissingValuesFiles') === true) return [];
    const isHere = isPacked || inSource(sourceRef, folder, release, find, layout) !== undefined;
    throw new GapError(entry.locate([]), `${stringAt(entry.value) ?? ''}: no such values file`, {
      isExcused: !isHere || release.variables !== undefined,
    });
  });
  if (keepsDefaults || files.length === 0) return { chart, files };
  const others = new Map([...chart.files].filter(([name]) => name !== VALUES_FILE));
  return { chart: { ...chart, files: others, recorded: undefined }, files };
}

/** Throws a GapError. */
export async function chartOfHelmRelease(
  release: Deployed,
  find: Find,
  layout: Layout,
  charts: ChartStore,
): Promise<LoadedChart> {
  const place = (): FilePlace => chartPlaceOf(release);
  const {
    spec: { value: spec },
    kind,
  } = chartSpecOf(release, find);
  if (kind === 'OCIRepository') {
    const url = (stringAt(spec, 'url') ?? '').replace(/\/$/, '');
    // A tag cannot hold a plus sign.
    const version =
      stringAt(spec, 'ref', 'semver') ?? versionAt(spec, 'ref', 'tag')?.replace(/@.*/, '').replace('_', '+');
    const remote = { name: posix.basename(url), version, repository: url.slice(0, url.lastIndexOf('/')) };
    return charts.find({ ...remote, plainHttp: valueAt(spec, 'insecure') === true }, place);
  }

  const name = stringAt(spec, 'chart');
  if (name === undefined)
    throw excused(
      place(),
      `HelmRelease ${nameOf(release)}: the source of its chart was not found in this repository`,
    );
  const sourceRef = valueAt(spec, 'sourceRef');
  const path = inSource(sourceRef, name, release, find, layout);
  if (path !== undefined) return charts.load(path);
  if (stringAt(sourceRef, 'kind') !== 'HelmRepository')
    return charts.find({ name: posix.basename(name) }, place);
  const source = follow(sourceRef, find)?.object.spec;
  const remote = { name, version: versionAt(spec, 'version'), repository: stringAt(source, 'url') };
  const plainHttp = valueAt(source, 'insecure') === true && stringAt(source, 'type') === 'oci';
  return charts.find({ ...remote, plainHttp }, place);
}
