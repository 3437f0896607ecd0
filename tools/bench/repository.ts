// `check .` beside the script that a GitOps repository runs today: each kustomization and chart piped into kubeconform.
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  writeFileSync,
} from 'node:fs';
import { basename, delimiter, dirname, join, resolve } from 'node:path';
import { dump, load } from 'js-yaml';
import { stringAt, stringsAt, valueAt } from '../../src/manifest/json.js';
import type { Manifest } from '../../src/manifest/manifest.js';
import { DEFAULT_KUBE_VERSION } from '../../src/schema/kube-versions.js';
import type { ControlPlane } from '../cluster/control-plane.js';
import { fieldgate } from '../cluster/fieldgate.js';
import { run, succeed } from '../cluster/processes.js';
import { findProgram } from '../cluster/programs.js';
import { manifestsIn } from '../corpus.js';
import { writeSnapshot } from './cli.js';
import { benchPath, required } from './inputs.js';
import { kubeconformFlags } from './kubeconform-schemas.js';
import { asFast, expect, race, row } from './measure.js';

const APPS = 40;
const STAGES = ['dev', 'staging', 'production'];

export async function benchRepository(cluster: ControlPlane): Promise<void> {
  const validate = [required('kubeconform'), ...(await kubeconformFlags(cluster))];
  const flags = [`--charts=${benchPath('repository-charts')}`, `--schemas=${await writeSnapshot(cluster)}`];
  const overlays = mkdtempSync(join(cluster.folder, 'overlays-'));
  writeOverlays(overlays);
  // It is copied since it gets an edit. Its name says which git source it is.
  const flux = join(
    mkdtempSync(join(cluster.folder, 'flux-')),
    basename(realpathSync(benchPath('repository'))),
  );
  cpSync(realpathSync(benchPath('repository')), flux, { recursive: true });

  for (const [name, repository] of Object.entries({ overlays, 'a Flux repository': flux })) {
    const scratch = mkdtempSync(join(cluster.folder, 'values-'));
    await compare(name, repository, { validate, flags, scratch });
  }
}

async function compare(
  name: string,
  repository: string,
  { validate, flags, scratch }: { validate: string[]; flags: string[]; scratch: string },
): Promise<void> {
  const programs = [await findProgram('helm'), await findProgram('kustomize')];
  const options = {
    cwd: repository,
    env: { PATH: [...programs.map(dirname), process.env.PATH].join(delimiter) },
  };
  const files = readdirSync(repository, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.yaml'))
    .map((file) => join(repository, file))
    .sort();

  const builds = kustomizeCommands(files);
  const renders = helmCommands(manifestsIn(files), benchPath('repository-charts'), scratch);
  const script = [...builds, ...renders.map(({ command }) => command)]
    .map((command) => `${quote(command)} | ${quote(validate)}`)
    .join('\n');

  const author = ['-c', 'user.name=bench', '-c', 'user.email=bench@example.com'];
  for (const args of [['init'], ['add', '.'], [...author, 'commit', '--allow-empty', '--message=before']])
    await succeed(run('git', args, options));
  // The app in the middle gets a misspelt key, which each run must report.
  const apps =
    renders.length > 0 ? renders.map(({ file }) => file) : files.filter((file) => file.endsWith('/app.yaml'));
  const changed = apps[apps.length >> 1] ?? '';
  writeFileSync(changed, readFileSync(changed, 'utf8').replace(/^spec:\n/m, '$&  suspnd: true\n'));

  const checked = { whole: 0, since: 0, loop: 0 };
  const check = (key: 'whole' | 'since', more: string[]) => async (): Promise<void> => {
    const { stdout } = await fieldgate(['check', '.', ...flags, ...more], options);
    checked[key] = Number(/(\d+) objects? checked/.exec(stdout)?.[1]);
    expect(stdout.includes('spec.suspnd: undeclared field'), `check on ${name}`);
  };
  const loop = async (): Promise<void> => {
    const { stdout, stderr } = await run('sh', [], { ...options, input: script });
    const summaries = [...stdout.matchAll(/Valid: (\d+), Invalid: (\d+)/g)];
    checked.loop = summaries.reduce((sum, [, valid, invalid]) => sum + Number(valid) + Number(invalid), 0);
    expect(checked.loop > 0 && !stderr.includes('Error'), `the loop: ${stderr}`);
  };
  const [whole = 0, since = 0, theirs = 0] = await race(
    2,
    check('whole', []),
    check('since', ['--since=HEAD']),
    loop,
  );
  const beside = `beside a loop of ${builds.length} kustomize builds and ${renders.length} Helm renders into kubeconform (${checked.loop} objects)`;
  row(`check . on ${name} (${checked.whole} objects), ${beside}`, ...asFast(whole, theirs));
  row(`the same with --since and one app changed (${checked.since} objects)`, ...asFast(since, theirs));
}

/** A base for each app, and an overlay of it for each stage. */
function writeOverlays(root: string): void {
  const write = (path: string, ...objects: unknown[]): void => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), objects.map((object) => dump(object)).join('---\n'));
  };
  for (let index = 0; index < APPS; index++) {
    const name = `app-${index}`;
    const [metadata, labels] = [{ name }, { app: name }];
    const container = {
      name,
      image: name,
      ports: [{ containerPort: 8080 }],
      envFrom: [{ configMapRef: { name } }],
    };
    const deployment = { apiVersion: 'apps/v1', kind: 'Deployment', metadata };
    const template = { metadata: { labels }, spec: { containers: [container] } };
    write(
      `${name}/base/app.yaml`,
      { ...deployment, spec: { selector: { matchLabels: { ...labels } }, template } },
      { apiVersion: 'v1', kind: 'Service', metadata, spec: { selector: labels, ports: [{ port: 8080 }] } },
    );
    write(`${name}/base/kustomization.yaml`, { resources: ['app.yaml'] });
    for (const [replicas, stage] of STAGES.entries()) {
      write(`${name}/${stage}/replicas.yaml`, { ...deployment, spec: { replicas: replicas + 1 } });
      write(`${name}/${stage}/kustomization.yaml`, {
        namespace: stage,
        resources: ['../base'],
        patches: [{ path: 'replicas.yaml' }],
        images: [{ name, newTag: stage }],
        configMapGenerator: [{ name, literals: [`STAGE=${stage}`] }],
      });
    }
  }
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
function helmCommands(
  manifests: readonly Manifest[],
  charts: string,
  scratch: string,
): { file: string; command: string[] }[] {
  const objectsOf = (kind: string): Manifest['object'][] =>
    manifests.filter(({ type }) => type.kind === kind).map(({ object }) => object);
  const chartsBySource = new Map(
    objectsOf('OCIRepository').map(({ metadata, spec }) => [
      stringAt(metadata, 'name'),
      `${basename(stringAt(spec, 'url') ?? '')}-${stringAt(spec, 'ref', 'tag') ?? ''}`,
    ]),
  );
  return manifests
    .filter(({ type }) => type.kind === 'HelmRelease')
    .flatMap(({ object: { metadata, spec }, place }, index) => {
      const named = ['chart', 'version'].map((key) => stringAt(spec, 'chart', 'spec', key) ?? '').join('-');
      const path = join(charts, chartsBySource.get(stringAt(spec, 'chartRef', 'name')) ?? named);
      const chart = [path, `${path}.tgz`].find(existsSync);
      if (chart === undefined) return [];
      const values = join(scratch, `${index}.json`);
      writeFileSync(values, JSON.stringify(valueAt(spec, 'values') ?? {}));
      // A chart's values.schema.json may refer to an address, which Helm would fetch.
      const flags = [
        `--values=${values}`,
        `--kube-version=${DEFAULT_KUBE_VERSION}.0`,
        '--skip-schema-validation',
      ];
      const apis = '--api-versions=monitoring.coreos.com/v1,monitoring.coreos.com/v1/ServiceMonitor';
      return [
        {
          file: place.file ?? '',
          command: ['helm', 'template', stringAt(metadata, 'name') ?? '', chart, apis, ...flags],
        },
      ];
    });
}
