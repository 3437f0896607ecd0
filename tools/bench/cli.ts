import { readFileSync } from 'node:fs';
import { OUTPUTS } from '../../src/commands/shared-flags.js';
import type { ControlPlane } from '../cluster/control-plane.js';
import { fieldgate } from '../cluster/fieldgate.js';
import { run } from '../cluster/processes.js';
import { onPath } from '../cluster/programs.js';
import { corpusFiles, corpusPath } from '../corpus.js';
import { recordOf, releaseOf } from '../releases.js';
import { writeKubeconformSchemas } from './kubeconform-schemas.js';
import { expect, figure, race, row } from './measure.js';
import { rendered } from './workloads.js';

const RELEASES = 1000;

export async function benchCheck(cluster: ControlPlane): Promise<void> {
  const kubeconform = onPath('kubeconform');
  if (kubeconform === undefined) console.error('kubeconform is not on PATH, so check is timed alone');
  const flags = [
    '-strict',
    '-ignore-missing-schemas',
    '-summary',
    '-schema-location',
    await writeKubeconformSchemas(cluster),
  ];
  if (kubeconform !== undefined) {
    const verdict = async (input: string): Promise<string> =>
      (await run(kubeconform, flags, { input })).stdout;
    const sound = rendered('kube-prometheus-stack');
    expect(
      (await verdict(sound)).includes('Invalid: 0, Errors: 0, Skipped: 0'),
      'kubeconform on a sound chart',
    );
    const flawed = sound.replace('\n  replicas:', '\n  replcas:').replace('\n  jobLabel:', '\n  jobLabl:');
    expect((await verdict(flawed)).includes('Invalid: 2,'), 'kubeconform on a flawed chart');
    expect(
      (await fieldgate(['check', '-'], { input: flawed })).stdout.includes(' 2 errors'),
      'fieldgate on a flawed chart',
    );
  }

  const inputs: [string, string, number][] = [
    ['the whole corpus', corpusPath(), 9],
    ['kube-prometheus-stack.yaml', corpusPath('rendered', 'kube-prometheus-stack.yaml'), 15],
    ['ingress-nginx.yaml', corpusPath('rendered', 'ingress-nginx.yaml'), 41],
  ];
  for (const [name, path, rounds] of inputs) {
    const peers = kubeconform === undefined ? [] : [() => run(kubeconform, [...flags, path])];
    const [ours = 0, theirs] = await race(rounds, () => fieldgate(['check', path]), ...peers);
    const beside = theirs === undefined ? [] : [`${figure(theirs)} ms`, `${figure(theirs / ours)}x as fast`];
    row(`check on ${name}, beside kubeconform`, `${figure(ours)} ms`, ...beside);
  }
  row(
    'Node starting and doing nothing',
    `${figure((await race(41, () => run(process.execPath, ['-e', '0'])))[0])} ms`,
  );

  // Every "name" key is misspelt, which gives thousands of findings, each with a hint and a line.
  const input = corpusFiles('rendered')
    .slice(20, 60)
    .map((file) => readFileSync(file, 'utf8'))
    .join('\n---\n')
    .replaceAll(' name: ', ' nmae: ');
  const errors = /(\d+) errors/.exec((await fieldgate(['check', '-'], { input })).stdout)?.[1] ?? '';
  const times = await race(
    5,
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
