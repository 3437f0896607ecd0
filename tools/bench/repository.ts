// `check .` beside the script that a GitOps repository runs today: each kustomization and chart piped into kubeconform.
import { existsSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, delimiter, dirname, join, resolve } from 'node:path';
import { load } from 'js-yaml';
import { stringAt, stringsAt, valueAt } from '../../src/manifest/json.js';
import type { Manifest } from '../../src/manifest/manifest.js';
import { DEFAULT_KUBE_VERSION } from '../../src/schema/kube-versions.js';
import type { ControlPlane } from '../cluster/control-plane.js';
import { fieldgate } from '../cluster/fieldgate.js';
import { run } from '../cluster/processes.js';
import { findProgram } from '../cluster/programs.js';
import { manifestsIn } from '../corpus.js';
import { writeSnapshot } from './cli.js';
import { benchPath, required } from './inputs.js';
import { kubeconformFlags } from './kubeconform-schemas.js';
import { asFast, expect, race, row } from './measure.js';

export async function benchRepository(cluster: ControlPlane): Promise<void> {
  const [repository, charts] = [benchPath('repository'), benchPath('repository-charts')];
  const programs = [await findProgram('helm'), await findProgram('kustomize')];
  const options = {
    cwd: repository,
    env: { PATH: [...programs.map(dirname), process.env.PATH].join(delimiter) },
  };
  const files = readdirSync(repository, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.yaml'))
    .map((file) => join(repository, file));

  const builds = kustomizeCommands(files);
  const renders = helmCommands(manifestsIn(files), charts, mkdtempSync(join(cluster.folder, 'values-')));
  const validate = [required('kubeconform'), ...(await kubeconformFlags(cluster))];
  const script = [...builds, ...renders]
    .map((command) => `${quote(command)} | ${quote(validate)}`)
    .join('\n');
  const args = ['check', '.', `--charts=${charts}`, `--schemas=${await writeSnapshot(cluster)}`];

  let [checked, validated] = [0, 0];
  const check = async (): Promise<void> => {
    checked = Number(/(\d+) objects checked/.exec((await fieldgate(args, options)).stdout)?.[1]);
    expect(checked > 0, 'check on the repository');
  };
  const loop = async (): Promise<void> => {
    const { stdout, stderr } = await run('sh', [], { ...options, input: script });
    const summaries = [...stdout.matchAll(/Valid: (\d+), Invalid: (\d+)/g)];
    validated = summaries.reduce((sum, [, valid, invalid]) => sum + Number(valid) + Number(invalid), 0);
    expect(validated > 0 && !stderr.includes('Error'), `the loop: ${stderr}`);
  };
  const [ours = 0, theirs = 0] = await race(2, check, loop);
  row(
    `check . (${checked} objects), beside a loop of ${builds.length} kustomize builds and ${renders.length} Helm renders into kubeconform (${validated} objects)`,
    ...asFast(ours, theirs),
  );
}

function quote(words: readonly string[]): string {
  return words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(' ');
}

/** For each kustomization that no other includes. One that names an address would fetch it, and is left out. */
function kustomizeCommands(files: readonly string[]): string[][] {
  const all = new Map(
    files
      .filter((file) => basename(file) === 'kustomization.yaml')
      .map((file) => [dirname(file), load(readFileSync(file, 'utf8'))]),
  );
  const partsOf = (folder: string): string[] =>
    ['resources', 'components', 'bases']
      .flatMap((key) => stringsAt(all.get(folder), key))
      .map((part) => resolve(folder, part));
  const isLocal = (folder: string): boolean =>
    !JSON.stringify(all.get(folder) ?? '').includes('://') &&
    partsOf(folder).every((part) => existsSync(part) && isLocal(part));
  const included = new Set([...all.keys()].flatMap(partsOf));
  return [...all.keys()]
    .filter(
      (folder) =>
        !included.has(folder) && stringAt(all.get(folder), 'kind') !== 'Component' && isLocal(folder),
    )
    .map((folder) => ['kustomize', 'build', '--load-restrictor=LoadRestrictionsNone', folder]);
}

/** For each HelmRelease whose chart is in `charts`, as NAME-VERSION. The loop is spared the work of finding them. */
function helmCommands(manifests: readonly Manifest[], charts: string, scratch: string): string[][] {
  const objectsOf = (kind: string): Manifest['object'][] =>
    manifests.filter(({ type }) => type.kind === kind).map(({ object }) => object);
  const chartsBySource = new Map(
    objectsOf('OCIRepository').map(({ metadata, spec }) => [
      stringAt(metadata, 'name'),
      `${basename(stringAt(spec, 'url') ?? '')}-${stringAt(spec, 'ref', 'tag') ?? ''}`,
    ]),
  );
  return objectsOf('HelmRelease').flatMap(({ metadata, spec }, index) => {
    const named = ['chart', 'version'].map((key) => stringAt(spec, 'chart', 'spec', key) ?? '').join('-');
    const chart = join(charts, chartsBySource.get(stringAt(spec, 'chartRef', 'name')) ?? named);
    if (!existsSync(chart)) return [];
    const values = join(scratch, `${index}.json`);
    writeFileSync(values, JSON.stringify(valueAt(spec, 'values') ?? {}));
    // A chart's values.schema.json may refer to an address, which Helm would fetch.
    const flags = [
      `--values=${values}`,
      `--kube-version=${DEFAULT_KUBE_VERSION}.0`,
      '--skip-schema-validation',
    ];
    const apis = '--api-versions=monitoring.coreos.com/v1,monitoring.coreos.com/v1/ServiceMonitor';
    return [['helm', 'template', stringAt(metadata, 'name') ?? '', chart, apis, ...flags]];
  });
}
