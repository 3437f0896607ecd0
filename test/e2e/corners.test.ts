// Holds the expectations of test/support/corners.ts against the API server.
import t from 'tap';
import { clusterFor } from '../support/cluster.js';
import { CORNERS, CREATE_CORNERS, RECENT_CORNERS } from '../support/corners.js';
import { needsCluster } from '../support/needs.js';
import { oracleOf } from '../support/oracle.js';

t.test('the server refuses exactly the corners that have an error', await needsCluster(), async (t) => {
  const cluster = await clusterFor(t);
  const minor = parseInt((await cluster.api('GET', '/version')).json.minor);
  const { refusalOf } = await oracleOf(cluster);
  const disagreements = [];
  for (const [name, object, path] of [...CORNERS, ...CREATE_CORNERS, ...(minor < 33 ? [] : RECENT_CORNERS)]) {
    const refusal = await refusalOf(object);
    if (refusal?.code !== (path && 422)) disagreements.push(`${name}: ${refusal?.message ?? 'accepted'}`);
  }
  t.strictSame(disagreements, []);
});
