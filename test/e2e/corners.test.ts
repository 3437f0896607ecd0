// Holds the expectations of test/support/corners.ts against the API server.
import t from 'tap';
import { DEFAULT_KUBE_VERSION, minorOf } from '../../src/schema/kube-versions.js';
import { startControlPlane } from '../../tools/cluster/control-plane.js';
import { CORNERS, CREATE_CORNERS, RECENT_CORNERS, STRICT_CORNERS } from '../support/corners.js';
import { needsCluster } from '../support/needs.js';
import { oracleOf } from '../support/oracle.js';

const needs = await needsCluster();
const version = process.env.FIELDGATE_KUBE_VERSION ?? DEFAULT_KUBE_VERSION;
const isRecent = minorOf(version) >= 33;

async function disagreementsOn(corners, flags = []) {
  const cluster = await startControlPlane(version, flags);
  try {
    const { refusalOf } = await oracleOf(cluster);
    const disagreements = [];
    for (const [name, object, path] of corners) {
      const refusal = await refusalOf(object);
      if (refusal?.code !== (path && 422)) disagreements.push(`${name}: ${refusal?.message ?? 'accepted'}`);
    }
    return disagreements;
  } finally {
    await cluster.stop();
  }
}

t.test('the server refuses exactly the corners that have an error', needs, async (t) => {
  const lenient = STRICT_CORNERS.map(([name, object]) => [name, object]);
  const corners = [...CORNERS, ...CREATE_CORNERS, ...lenient, ...(isRecent ? RECENT_CORNERS : [])];
  t.strictSame(await disagreementsOn(corners), []);
});

t.test(
  'and so it does with strict addresses',
  isRecent ? needs : { skip: 'the gate is newer' },
  async (t) => {
    t.strictSame(await disagreementsOn(STRICT_CORNERS, ['--feature-gates=StrictIPCIDRValidation=true']), []);
  },
);
