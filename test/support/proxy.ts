import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/** A TCP proxy on loopback. `target` chooses where each connection goes. */
export async function startProxy(target, host = '127.0.0.1', port = 0) {
  const links = new Set();
  let silent = false;
  const server = createServer({ noDelay: true }, (client) => {
    const to = silent ? undefined : target();
    const upstream = to && connect({ ...to, noDelay: true });
    const link = { client, upstream, dead: silent };
    const end = () => {
      if (link.dead) return;
      links.delete(link);
      client.destroySoon();
      upstream?.destroySoon();
    };
    links.add(link);
    for (const socket of [client, upstream]) socket?.on('error', end).on('close', end);
    if (upstream) client.pipe(upstream).pipe(client);
    else end();
  }).listen(port, host);
  await once(server, 'listening');

  const cut = () => {
    for (const { client, upstream } of links) for (const socket of [client, upstream]) socket?.destroy();
    links.clear();
  };
  return {
    port: server.address().port,
    cut,
    /** Connections stay open and carry nothing, for good. New ones do too, until `resume`. */
    silence: () => {
      silent = true;
      for (const link of links) {
        link.dead = true;
        link.client.unpipe();
        link.upstream?.unpipe();
      }
    },
    resume: () => (silent = false),
    close: () => {
      cut();
      server.close();
    },
  };
}
