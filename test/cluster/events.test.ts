import { setImmediate as tick } from 'node:timers/promises';
import t from 'tap';
import { eventRecorder } from '../../src/cluster/events.js';

t.test(
  "Events go to the request's own namespace, and one namespace cannot use up the others' share",
  async (t) => {
    const paths = [];
    const results = { sent: 0, limited: 0 };
    const record = eventRecorder(
      { api: { call: async (path) => paths.push(path) } },
      (result) => results[result]++,
    );
    const deny = (namespace, message, dryRun = false) =>
      record(
        { kind: { group: '', version: 'v1', kind: 'Service' }, name: 'web', namespace, dryRun },
        { outcome: 'denied', message },
      );

    for (let index = 0; index < 200; index++) deny('noisy', `message ${index}`);
    deny('quiet', 'message');
    deny('quiet', 'message');
    deny('quiet', 'a dry run', true);
    deny('', 'cluster-scoped');
    deny('../other', 'not a name');
    await tick();
    t.strictSame(
      paths,
      [...Array(20).fill('noisy'), 'quiet'].map((namespace) => `/api/v1/namespaces/${namespace}/events`),
    );
    t.strictSame(results, { sent: 21, limited: 181 });
  },
);
