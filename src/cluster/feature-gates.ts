import { ApiError, type Api } from '../client/api.js';
import { stringAt } from '../manifest/json.js';
import { defaultServer } from '../schema/bundled.js';
import { readGates } from '../schema/gates.js';
import type { Server } from '../schema/kind.js';

// The server gathers the whole page before it sends the first line.
const METRICS_SILENCE_MS = 10_000;

/** The API server's version and gates. Where it does not tell its gates, the last known or the default ones. */
export async function readServer(api: Api, known?: Server): Promise<Server> {
  const version = await readVersion(api);
  const gates = await readGates(api.lines('/metrics', { silenceMs: METRICS_SILENCE_MS })).catch(
    (error: unknown) => {
      if (error instanceof ApiError) return undefined;
      throw error;
    },
  );
  if (gates !== undefined) return { version, gates };
  return known?.version === version ? known : defaultServer(version);
}

export async function readVersion(api: Api): Promise<string> {
  const info = await api.call('/version');
  // A server that emulates an older version has that one's APIs and gates. Vendors write "34+".
  const part = (emulated: string, own: string): number =>
    parseInt(stringAt(info, emulated) ?? stringAt(info, own) ?? '0');
  return `${part('emulationMajor', 'major')}.${part('emulationMinor', 'minor')}`;
}
