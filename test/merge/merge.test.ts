import t from 'tap';
import { leastApplied } from '../../src/merge/last-applied.js';
import { merge } from '../../src/merge/merge.js';
import { ownersOf } from '../../src/merge/owners.js';
import { builtins } from '../support/check.js';
import { service } from '../support/samples.js';

const kind = builtins.lookup({ group: '', kind: 'Service' });
const schema = kind.schemaOf('v1');
const [tcp, udp] = ['TCP', 'UDP'].map((protocol) => ({ name: protocol.toLowerCase(), port: 53, protocol }));
const http = { name: 'http', port: 80, protocol: 'TCP' };
const merged = (written, stored, method) =>
  merge({ kind, schema, written: service(written), stored: service(stored), method });

// The last manifest, the stored object, the manifest, and what results.
const PATCHES = {
  'what the last manifest had goes, and what others added stays': [
    { selector: { a: '1', b: '1' } },
    { selector: { a: '1', b: '1', c: '1' } },
    { selector: { a: '2' } },
    { selector: { a: '2', c: '1' } },
  ],
  'a null deletes what nobody wrote': [{}, { sessionAffinity: 'None' }, { sessionAffinity: null }, {}],
  'a list without keys is replaced': [
    {},
    { externalIPs: ['a', 'b'] },
    { externalIPs: ['c'] },
    { externalIPs: ['c'] },
  ],
  'a second entry with one port number folds into the first': [
    { ports: [tcp] },
    { ports: [tcp] },
    { ports: [tcp, udp] },
    { ports: [tcp] },
  ],
  'to delete one of them deletes both': [
    { ports: [tcp, udp, http] },
    { ports: [tcp, udp, http] },
    { ports: [tcp, http] },
    { ports: [http] },
  ],
  "the manifest's order counts": [{}, { ports: [tcp, http] }, { ports: [http, tcp] }, { ports: [http, tcp] }],
  'an address that is taken away stays': [
    { clusterIP: 'None' },
    { clusterIP: 'None' },
    {},
    { clusterIP: 'None' },
  ],
  'a node port goes with its type': [
    { type: 'NodePort' },
    { type: 'NodePort', externalTrafficPolicy: 'Cluster', ports: [{ port: 80, nodePort: 30_000 }] },
    {},
    {},
  ],
};

for (const [story, [previous, stored, written, result]] of Object.entries(PATCHES)) {
  t.test(`client-side: ${story}`, async (t) => {
    t.strictSame(
      merged(written, stored, { type: 'patch', previous: service(previous) }).object,
      service(result),
    );
  });
}

t.test('client-side: a patch is sent only if it holds something, as a null', async (t) => {
  const isSent = (written) =>
    merged(written, { type: 'ClusterIP' }, { type: 'patch', previous: service() }).isSent;
  t.strictSame([{}, { type: 'ClusterIP' }, { type: 'NodePort' }, { selector: null }].map(isSent), [
    false,
    false,
    true,
    true,
  ]);
});

const owner = (manager, spec) => ({ manager, operation: 'Apply', fieldsV1: { 'f:spec': spec } });
const ownersIn = (...managedFields) => ownersOf({ metadata: { managedFields } });
const entry = ({ port, protocol }) => `k:${JSON.stringify({ port, protocol })}`;

t.test('server-side: a field goes only if its applier alone owned it, and a rival conflicts', async (t) => {
  const own = ownersIn(
    owner('helm', {
      'f:externalName': {},
      'f:loadBalancerIP': {},
      'f:ports': { [entry(tcp)]: { '.': {} }, [entry(udp)]: { '.': {} } },
    }),
  );
  const others = ownersIn(
    owner('other', {
      'f:loadBalancerIP': {},
      'f:selector': {},
      'f:ports': { [entry(udp)]: { 'f:name': {} } },
    }),
  );
  const stored = {
    externalName: 'a',
    loadBalancerIP: 'a',
    sessionAffinity: 'None',
    selector: { a: '1' },
    ports: [tcp, udp],
  };
  const { object, conflicts } = merged({ selector: { b: '1' }, ports: [tcp] }, stored, {
    type: 'apply',
    own,
    others,
  });
  t.strictSame(
    object,
    service({ loadBalancerIP: 'a', sessionAffinity: 'None', selector: { b: '1' }, ports: [tcp] }),
  );
  t.strictSame(conflicts, [{ path: ['spec', 'selector'], manager: 'other' }]);
});

t.test('what may be a default is not taken for written', async (t) => {
  const own = ownersIn(owner('helm', { 'f:type': {}, 'f:sessionAffinity': {}, 'f:selector': {} }));
  const stored = service({ type: 'NodePort', sessionAffinity: 'None', selector: { a: '1' } });
  t.strictSame(leastApplied(stored, kind, schema, own), { spec: { type: 'NodePort', selector: { a: '1' } } });
});
