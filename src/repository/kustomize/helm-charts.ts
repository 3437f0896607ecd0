// `helmCharts` is rendered here, since kustomize would pull charts and give Helm whatever the repository asks.
import { join } from 'node:path';
import { isObject, stringAt, stringsAt, valueAt, type Json } from '../../manifest/json.js';
import { enter } from '../bounds.js';
import { readChartFile, VALUES_FILE, versionAt, type LoadedChart } from '../charts/chart.js';
import { renderChart, type Installed } from '../charts/install.js';
import { isVersionOf } from '../charts/store.js';
import type { Renderers } from '../deployed.js';
import { excused, GapError } from '../gap.js';
import { orNone, readSources, sourceAt, type Source } from '../sources.js';
import { chartHomeOf, type Kustomization } from './kustomization.js';

const SWITCHES = { includeCRDs: '--include-crds', skipHooks: '--no-hooks', skipTests: '--skip-tests' };

/** Throws a GapError. */
export async function renderHelmChart(
  kustomization: Kustomization,
  index: number,
  renderers: Renderers,
): Promise<Installed> {
  const entry = sourceAt(kustomization, 'helmCharts', index);
  const { value } = entry;
  const version = versionAt(value, 'version');
  // Argo CD's options are flags of kustomize, which win over the chart's entry.
  const globals = valueAt(kustomization.value, 'helmGlobals');
  const kubeVersion = versionAt(globals, 'kubeVersion') ?? versionAt(value, 'kubeVersion');
  const chart = await findChart(kustomization, entry, renderers);
  const targets = (field: string): Source[] =>
    kustomization.references
      .filter(({ path }) => path[0] === 'helmCharts' && path[1] === index && path[2] === field)
      .flatMap(({ path, target }) => {
        if (target.type === 'file') return readSources(target.file);
        throw target.type === 'fault'
          ? target.gap
          : excused(kustomization.locate(path), 'values at a URL are not fetched');
      });
  const [file, inline] = [targets('valuesFile'), sourceAt(entry, 'valuesInline')];
  const merging = stringAt(value, 'valuesMerge');
  // With no file, kustomize takes the chart's own, which in a merge wins over what is inline.
  const defaults = readChartFile(chart, VALUES_FILE)?.value;
  const first =
    merging === 'merge'
      ? [file.length > 0 ? inline : { ...inline, value: without(defaults, inline.value) }, ...file]
      : merging === 'replace' && inline.value
        ? [inline]
        : [...file, inline];
  return renderChart(
    {
      chart,
      name: stringAt(value, 'releaseName') ?? 'release-name',
      namespace: stringAt(value, 'namespace') ?? stringAt(kustomization.value, 'namespace'),
      values: [...first, ...targets('additionalValuesFiles')],
      flags: [
        ...Object.entries(SWITCHES).flatMap(([field, flag]) =>
          valueAt(value, field) === true ? [flag] : [],
        ),
        ...[globals, value]
          .flatMap((holder) => stringsAt(holder, 'apiVersions'))
          .map((apiVersion) => `--api-versions=${apiVersion}`),
        ...(kubeVersion === undefined ? [] : [`--kube-version=${kubeVersion}`]),
      ],
      variables: 'possible',
      place: () => entry.locate(['version']),
      isInKustomization: true,
      wantedVersion: (await isVersionOf(chart, version)) ? undefined : version,
    },
    renderers,
  );
}

/** The values that the defaults do not have. */
function without(defaults: Json | undefined, values: Json | undefined): Json | undefined {
  if (!isObject(values)) return values;
  return Object.fromEntries(
    Object.entries(values).flatMap(([key, value]) => {
      const own = valueAt(defaults, key);
      if (own === undefined) return [[key, value]];
      return isObject(own) && isObject(value) ? [[key, without(own, value)]] : [];
    }),
  );
}

// With a repo and a version, kustomize keeps each version in a folder of its own. Otherwise it takes what is there.
export async function findChart(
  kustomization: Kustomization,
  { value, locate }: Source,
  { root, charts }: Renderers,
): Promise<LoadedChart> {
  const name = stringAt(value, 'name');
  const version = versionAt(value, 'version');
  const repository = stringAt(value, 'repo');
  if (name === undefined) throw new GapError(locate([]), 'a chart needs a name');
  const onDisk = (...steps: string[]): string =>
    enter(root, kustomization.folder, join(chartHomeOf(kustomization), ...steps), () => locate(['name']))
      .path;
  if (repository === undefined) return charts.load(onDisk(name));
  const [path] = orNone(() => [version === undefined ? onDisk(name) : onDisk(`${name}-${version}`, name)]);
  if (path !== undefined) return charts.load(path);
  const [unversioned] = orNone(() => [onDisk(name)]);
  const vendored = unversioned === undefined ? undefined : await charts.load(unversioned);
  if (vendored !== undefined && (await isVersionOf(vendored, version))) return vendored;
  return charts.find({ name, version, repository }, () => locate(['name']));
}
