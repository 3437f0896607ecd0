// `npm run bench -- [section...]` prints the rows of docs/benchmarks.md.
import { cpus } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { startControlPlane, type ControlPlane } from '../cluster/control-plane.js';
import { onPath } from '../cluster/programs.js';
import { corpusPath, installCorpusCrds } from '../corpus.js';
import { benchCheck, benchScan } from './cli.js';
import { benchHelm } from './helm.js';
import { benchBadRecords, benchScale, benchSoak } from './limits.js';
import { benchWebhook } from './webhook.js';

const SECTIONS: Record<string, (cluster: ControlPlane) => Promise<void>> = {
  webhook: benchWebhook,
  check: benchCheck,
  helm: benchHelm,
  scan: benchScan,
  'bad-records': benchBadRecords,
  soak: benchSoak,
  scale: benchScale,
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SECTIONS);
if (!names.every((name) => name in SECTIONS))
  throw new Error(`the sections are ${Object.keys(SECTIONS).join(', ')}`);
if (onPath('wrk') === undefined) throw new Error('the load generator wrk is not on PATH');
console.log(
  `${cpus().length} x ${cpus()[0]?.model ?? ''}, Node ${process.version}, corpus in ${corpusPath()}`,
);
// Node reads these at every start, which takes longer than a small check. Nothing on loopback needs them.
delete process.env.NODE_EXTRA_CA_CERTS;
process.once('SIGINT', () => process.exit(130));

const cluster = await startControlPlane();
await installCorpusCrds(cluster);
// The API server is busy with the new CRDs for a while.
await sleep(10_000);
for (const name of names) {
  console.log(`\n${name}`);
  await SECTIONS[name]?.(cluster);
}
await cluster.stop();
