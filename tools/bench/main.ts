// `npm run bench -- [section...]` prints the rows of docs/benchmarks.md.
import { cpus } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { startControlPlane, type ControlPlane } from '../cluster/control-plane.js';
import { corpusPath, installCorpusCrds } from '../corpus.js';
import { benchCheck, benchScan } from './cli.js';
import { benchHelm } from './helm.js';
import { benchBadRecords, benchScale, benchSoak } from './limits.js';
import { figure, time } from './measure.js';
import { benchBurst, benchVerdict } from './records.js';
import { benchRepository } from './repository.js';
import { benchWebhook } from './webhook.js';

type Sections = Record<string, (cluster: ControlPlane) => Promise<void>>;

const USUAL: Sections = {
  check: benchCheck,
  repository: benchRepository,
  verdict: benchVerdict,
  burst: benchBurst,
  helm: benchHelm,
  webhook: benchWebhook,
};

// These take minutes each, so they run only when they are named.
const LONG: Sections = {
  scan: benchScan,
  'bad-records': benchBadRecords,
  soak: benchSoak,
  scale: benchScale,
};

const sections = { ...USUAL, ...LONG };
const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(USUAL);
if (!names.every((name) => name in sections))
  throw new Error(`the sections are ${Object.keys(sections).join(', ')}`);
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
  const ms = await time(async () => sections[name]?.(cluster));
  console.log(`(took ${figure(ms / 1000)} s)`);
}
await cluster.stop();
