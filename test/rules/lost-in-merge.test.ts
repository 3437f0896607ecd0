import t from 'tap';
import { appWith } from '../support/app.js';
import { builtins } from '../support/check.js';
import { applied, deployment } from '../support/samples.js';

const { respond } = appWith({ schemas: builtins });
const [tcp, udp, web] = [
  { containerPort: 53 },
  { containerPort: 53, protocol: 'UDP' },
  { containerPort: 80 },
];

/** Each is the ports of a container: as applied before, as applied now, and as kubectl's patch left them. */
async function lostPorts(...versions) {
  const [before, now, merged] = versions.map((ports) => deployment({ ports }));
  const request = { operation: 'UPDATE', oldObject: applied(before) };
  const { warnings = [] } = await respond(applied(now, merged), request);
  return warnings.map((warning) => /containers\[0\]\.ports\[(\d)\]: lost in the merge/.exec(warning)?.[1]);
}

t.test('an entry that shares its patch key is held against the result', async (t) => {
  t.strictSame(await lostPorts([web, tcp], [web, tcp, udp], [web, tcp]), ['2']);
  t.strictSame(await lostPorts([web, tcp], [web, tcp, udp], [web, tcp, udp]), []);
  t.strictSame(await lostPorts([tcp, udp], [udp], []), ['0'], 'it shared the key only before');
});

t.test('another entry is not, since a mutator may have changed it', async (t) => {
  t.strictSame(await lostPorts([web], [web, tcp], [web]), []);
});
