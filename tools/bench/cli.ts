import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { OUTPUTS } from '../../src/commands/shared-flags.js';
import type { ControlPlane } from '../cluster/control-plane.js';
import { fieldgate } from '../cluster/fieldgate.js';
import { run, succeed } from '../cluster/processes.js';
import { corpusFiles, corpusPath } from '../corpus.js';
import { recordOf, releaseOf } from '../releases.js';
import { required } from './inputs.js';
import { kubeconformFlags } from './kubeconform-schemas.js';
import { asFast, expect, figure, race, row } from './measure.js';
import { rendered } from './workloads.js';

const RELEASES = 1000;

export async function writeSnapshot(cluster: ControlPlane): Promise<string> {
  const file = join(cluster.folder, 'cluster.schemas');
  writeFileSync(file, await succeed(fieldgate(['schemas', `--kubeconfig=${cluster.kubeconfig}`])));
  return file;
}

export async function benchCheck(cluster: ControlPlane): Promise<void> {
  const [kubeconform, flags] = [required('kubeconform'), await kubeconformFlags(cluster)];
  const sources = {
    '': [],
    ' with 169 CRDs in --crds': [`--crds=${corpusPath('crds')}`],
    ' with a snapshot of them': [`--schemas=${await writeSnapshot(cluster)}`],
  };
  const verdict = async (input: string): Promise<string> => (await run(kubeconform, flags, { input })).stdout;
  const sound = rendered('kube-prometheus-stack');
  expect(
    (await verdict(sound)).includes('Invalid: 0, Errors: 0, Skipped: 0'),
    'kubeconform on a sound chart',
  );
  const flawed = sound.replace('\n  replicas:', '\n  replcas:').replace('\n  jobLabel:', '\n  jobLabl:');
  expect((await verdict(flawed)).includes('Invalid: 2,'), 'kubeconform on a flawed chart');
  for (const source of Object.values(sources)) {
    const { stdout } = await fieldgate(['check', '-', ...source], { input: flawed });
    expect(stdout.includes(' 2 errors'), 'fieldgate on a flawed chart');
  }

  const all = Object.entries(sources);
  const chart = (name: string): string => corpusPath('rendered', `${name}.yaml`);
  const inputs: [string, string, number, typeof all][] = [
    ['the whole corpus', corpusPath(), 3, all.slice(0, 2)],
    ['kube-prometheus-stack', chart('kube-prometheus-stack'), 9, all.slice(0, 1)],
    ['ingress-nginx', chart('ingress-nginx'), 21, all],
    ['a chart with a ServiceMonitor', chart('kube-state-metrics--03-servicemonitor'), 11, all.slice(1)],
  ];
  for (const [name, path, rounds, ways] of inputs) {
    const checks = ways.map(([, source]) => async (): Promise<void> => {
      const { stdout, stderr } = await fieldgate(['check', path, ...source]);
      expect(stdout.includes(' objects checked'), `check on ${name}: ${stderr}`);
    });
    const [theirs = 0, ...ours] = await race(rounds, () => run(kubeconform, [...flags, path]), ...checks);
    for (const [index, [way]] of ways.entries())
      row(`check on ${name}${way}, beside kubeconform`, ...asFast(ours[index] ?? NaN, theirs));
  }
  row(
    'Node starting and doing nothing',
    `${figure((await race(21, () => run(process.execPath, ['-e', '0'])))[0])} ms`,
  );

  // Every "name" key is misspelt, which gives thousands of findings, each with a hint and a line.
  const input = corpusFiles('rendered')
    .slice(20, 60)
    .map((file) => readFileSync(file, 'utf8'))
    .join('\n---\n')
    .replaceAll(' name: ', ' nmae: ');
  const errors = /(\d+) errors/.exec((await fieldgate(['check', '-'], { input })).stdout)?.[1] ?? '';
  const times = await race(
    3,
    ...OUTPUTS.map((format) => () => fieldgate(['check', '-', `--output=${format}`], { input })),
  );
  row(
    `check with ${errors} errors`,
    OUTPUTS.map((format, index) => `${format} ${figure(times[index])} ms`).join(', '),
  );
}

export async function benchScan(cluster: ControlPlane): Promise<void> {
  const manifests = corpusFiles('rendered').map((file) => readFileSync(file, 'utf8'));
  for (let index = 0; index < RELEASES; index++) {
    const release = releaseOf(manifests[index % manifests.length] ?? '', {
      name: `app-${index}`,
      info: { status: 'deployed' },
    });
    const { status } = await cluster.api('POST', '/api/v1/namespaces/default/secrets', recordOf(release));
    expect(status === 201, 'storing a release');
  }
  let summary = '';
  const [ms] = await race(3, async () => {
    summary =
      /\d+ objects/.exec((await fieldgate(['scan', `--kubeconfig=${cluster.kubeconfig}`])).stdout)?.[0] ?? '';
  });
  row(`scan of ${figure(RELEASES)} releases (${summary})`, `${figure(ms)} ms`);
}
