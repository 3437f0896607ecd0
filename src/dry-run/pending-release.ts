// The release that Helm would write, and the one that it would compare it with.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Api } from '../client/api.js';
import { discoverGroups, discoverResources } from '../client/discovery.js';
import type { Release } from '../helm/release.js';
import { readDocuments } from '../manifest/documents.js';
import { InputError } from '../manifest/files.js';
import { arrayAt, isObject, parseJson, stringAt, valueAt } from '../manifest/json.js';
import { apiVersionOf, isInCrdsFolder, type Manifest } from '../manifest/manifest.js';
import type { Operation } from '../rules/origin.js';
import { isCrd } from '../schema/crd.js';
import { isOn, only, SET_FLAGS, spell, without, type HelmFlag } from './helm-arguments.js';
import { HelmError, type DeployersHelm } from './helm.js';

/** A `helm install` or `helm upgrade`, whose chart is on this machine. */
export interface HelmCall {
  command: Operation;
  /** The arguments before the chart: the release's name, unless Helm is to make one up. */
  names: string[];
  chart: string;
  flags: HelmFlag[];
}

export interface PendingRelease {
  release: Release & { version?: number };
  operation: Operation;
  /** The documents of `crds/` that Helm installs first, each under its `# Source:`. */
  crds: string;
  /** Helm rendered it with `lookup` finding nothing. */
  isBlind: boolean;
}

const POST_RENDERER_FLAGS = ['post-renderer', 'post-renderer-args'];
const RENDER_FLAGS = [...SET_FLAGS, 'values', 'namespace', 'enable-dns', 'skip-schema-validation'];

/** Only Helm 4 says how it applies. */
export function isOfHelm4({ apply_method }: Release): boolean {
  return apply_method !== undefined;
}

/** `readCrds` gives the `crds/` of the chart and all its subcharts. Throws a HelmError. */
export async function pendingRelease(
  helm: DeployersHelm,
  api: Api,
  call: HelmCall,
  readCrds: () => Promise<string[]>,
): Promise<PendingRelease> {
  const direct = await dryRun(helm, call).catch((error: unknown) => {
    if (error instanceof HelmError) return error;
    throw error;
  });
  const mayInstall =
    direct instanceof HelmError
      ? call.command === 'install' || isOn(call.flags, 'install')
      : direct.operation === 'install';
  const reading = mayInstall && !isOn(call.flags, 'skip-crds') ? readCrds() : Promise.resolve([]);
  // Of a chart that neither can read, Helm's own error is the one to show.
  const crds = await reading.catch((error: unknown) => {
    throw direct instanceof HelmError ? direct : error;
  });
  if (crds.length > 0) return afterCrds(helm, api, call, direct, crds);
  if (direct instanceof HelmError) throw direct;
  return direct;
}

async function dryRun(
  helm: DeployersHelm,
  { command, names, chart, flags }: HelmCall,
): Promise<PendingRelease> {
  const given = spell(without(flags, ['dry-run', 'hide-secret']));
  const run = async (flag: string): Promise<PendingRelease> => {
    // These come first, so that a last flag that lacks its value cannot take one of them for it.
    const output = await helm.run([command, flag, '--output=json', ...names, chart, ...given]);
    // `--dependency-update` reports on standard output too.
    const record = parseJson(output.slice(output.lastIndexOf('\n{') + 1));
    if (!isObject(record)) throw new InputError('Helm printed no release');
    const release = record as unknown as Release;
    const operation = release.info.status === 'pending-install' ? 'install' : 'upgrade';
    return { release, operation, crds: '', isBlind: flag === '--dry-run' };
  };
  return run('--dry-run=server').catch((error: unknown) => {
    // Before 3.13 the flag took no value.
    if (error instanceof HelmError && error.message.includes('"server" for "--dry-run"'))
      return run('--dry-run');
    throw error;
  });
}

/**
 * An install applies `crds/` before it renders, and its dry run does not. So that fails on the chart's own kinds, or
 * leaves out what asks for them. `helm template` can be told of them.
 */
async function afterCrds(
  helm: DeployersHelm,
  api: Api,
  call: HelmCall,
  direct: PendingRelease | HelmError,
  crds: readonly string[],
): Promise<PendingRelease> {
  const [pending, served, version] = await Promise.all([
    direct instanceof HelmError ? withEmptyChart(helm, call, direct) : direct,
    servedApis(api),
    api.call('/version'),
  ]);
  const { release, operation, isBlind } = pending;
  // Helm 4's `template` either asks the server for every kind, as the dry run does, or for nothing.
  const canLookUp = !isBlind && !isOfHelm4(release);
  const render = (texts: readonly string[], ...more: string[]): Promise<string> =>
    helm.run([
      ...['template', release.name, call.chart, ...spell(only(call.flags, RENDER_FLAGS)), ...more],
      `--kube-version=${stringAt(version, 'gitVersion') ?? ''}`,
      ...[...served, ...texts.flatMap(apisDefinedBy)].map((name) => `--api-versions=${name}`),
      ...(canLookUp ? ['--dry-run=server'] : []),
    ]);
  if (direct instanceof HelmError) {
    const isNew = (name: string): boolean => !served.has(name);
    if (operation === 'upgrade' || !crds.flatMap(apisDefinedBy).some(isNew)) throw direct;
  }

  // Only Helm knows which subcharts are switched on.
  const output = await render(crds, '--include-crds').catch((error: unknown): undefined => {
    // A template may demand what only `lookup` finds. Then the dry run's release stands, with every CRD.
    if (direct instanceof HelmError || canLookUp) throw error;
  });
  if (output === undefined) {
    const sourced = crds.map((text, index) => `---\n# Source: crds/${index + 1}\n${text}\n`);
    return { ...pending, crds: crdsOf(sourced.join(''), release) };
  }
  const installed = crdsOf(output, release);
  if (apisDefinedBy(installed).every((name) => served.has(name))) {
    if (direct instanceof HelmError) throw direct;
    return { ...direct, crds: installed };
  }
  const manifest = await render([installed], ...spell(only(call.flags, POST_RENDERER_FLAGS)));
  return { release: { ...release, manifest, hooks: [] }, operation, crds: installed, isBlind: !canLookUp };
}

/** The rest of the record, for a chart whose own dry run fails: the name, the values and the method. */
async function withEmptyChart(
  helm: DeployersHelm,
  call: HelmCall,
  failure: HelmError,
): Promise<PendingRelease> {
  const chart = helm.scratch();
  writeFileSync(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: empty\nversion: 1.0.0\n');
  const flags = without(call.flags, [...POST_RENDERER_FLAGS, 'verify']);
  return dryRun(helm, { ...call, chart, flags }).catch(() => Promise.reject(failure));
}

/** The start of a `helm template --include-crds`. Helm 3.9 leaves the chart's name out of its comments. */
function crdsOf(output: string, { chart }: Release): string {
  const named = output.replace(/^# Source: (?=crds\/)/gm, `$&${chart?.metadata?.name ?? 'chart'}/`);
  const sources = [...named.matchAll(/^---\n# Source: ([^/\n]+\/(?:charts\/[^/\n]+\/)*templates\/.*)/gm)];
  return named.slice(0, sources.find(([, template]) => !isInCrdsFolder(template))?.index);
}

/** As `.Capabilities.APIVersions` has them. */
async function servedApis(api: Api): Promise<Set<string>> {
  const groups = [['', ['v1']] as const, ...(await discoverGroups(api))];
  const lists = groups.flatMap(([group, versions]) =>
    versions.map(async (version) => {
      // Helm too goes on without an aggregated API that is down.
      const resources = await discoverResources(api, group, version).catch(() => []);
      const apiVersion = apiVersionOf(group, version);
      return [apiVersion, ...resources.map(({ kind }) => `${apiVersion}/${kind}`)];
    }),
  );
  return new Set((await Promise.all(lists)).flat());
}

function apisDefinedBy(text: string): string[] {
  return manifestsIn(text)
    .filter(isCrd)
    .flatMap(({ object: { spec } }) =>
      arrayAt(spec, 'versions')
        .filter((version) => valueAt(version, 'served') === true)
        .map((version) => apiVersionOf(stringAt(spec, 'group') ?? '', stringAt(version, 'name') ?? ''))
        .flatMap((apiVersion) => [apiVersion, `${apiVersion}/${stringAt(spec, 'names', 'kind') ?? ''}`]),
    );
}

function manifestsIn(text: string): Manifest[] {
  return [...readDocuments(text, { isRecord: true })].filter((document) => document.status === 'manifest');
}

/** The objects of the last deployed revision, or else of the last one. Throws a HelmError if there is none. */
export async function previousObjects(helm: DeployersHelm, { names, flags }: HelmCall): Promise<Manifest[]> {
  const release = [...spell(only(flags, ['namespace'])), '--', ...names];
  const revisions = arrayAt(parseJson(await helm.run(['history', '--output=json', ...release])));
  const last = revisions.findLast((entry) => stringAt(entry, 'status') === 'deployed') ?? revisions.at(-1);
  const revision = `--revision=${Number(valueAt(last, 'revision'))}`;
  return manifestsIn(await helm.run(['get', 'manifest', revision, ...release]));
}
