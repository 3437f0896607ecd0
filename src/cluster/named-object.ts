import type { JsonObject } from '../manifest/json.js';
import { Watch, type Connection } from './watch.js';

/** Watches one object by its name. */
export function watchNamed(
  connection: Connection,
  path: string,
  name: string,
  onChange: () => void,
): Watch<JsonObject> {
  const resource = path.slice(path.lastIndexOf('/') + 1);
  return new Watch(connection, { resource, path, name, pageSize: 1, keep: (object) => object, onChange });
}
