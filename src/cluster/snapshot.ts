// A cluster's schemas in a file, for use offline. A header line, then a line of JSON for each entry:
// a check parses only the kinds that it meets, and a changed CRD is one changed line.
import { crc32 } from 'node:zlib';
import { InputError } from '../manifest/files.js';
import { parseJson, valueAt } from '../manifest/json.js';
import { groupKindOf, type TypeName } from '../manifest/manifest.js';
import type { ClusterView, Mutator } from '../pipeline/cluster-view.js';
import { CRD_TYPE } from '../schema/crd.js';
import {
  openKind,
  UnavailableError,
  type Kind,
  type KindDefinition,
  type SchemaSource,
  type Server,
} from '../schema/kind.js';
import { openCatalogue, type Catalogue } from '../schema/openapi.js';

/** Files of every earlier format must still open. */
const FORMAT = 1;
const SIGNATURE = 'fieldgate-schemas';

export interface Snapshot {
  server: Server;
  /** Each group has its own components, as an aggregated API server may have another ObjectMeta. */
  groups: Map<string, Catalogue>;
  crds: KindDefinition[];
  mutators: Mutator[] | { unread: string };
}

/** The same cluster gives the same text. */
export function formatSnapshot({ server, groups, crds, mutators }: Snapshot): string {
  const entries = [
    ['server', server],
    ['mutators', mutators],
    ...[...groups].map(([name, catalogue]) => [`group ${name}`, catalogue]),
    ...crds.map((crd) => [`crd ${groupKindOf(crd)}`, crd]),
  ];
  const lines = entries.map((entry) => JSON.stringify(entry)).sort();
  const header = { snapshot: SIGNATURE, format: FORMAT, checksum: checksumOf(lines) };
  return `${[JSON.stringify(header), ...lines].join('\n')}\n`;
}

/** Throws an InputError that says what is wrong with the file. */
export function openSnapshot(bytes: Buffer): { schemas: SchemaSource; cluster: ClusterView } {
  const entry = entriesOf(bytes);
  const server = entry('server') as Server;
  const groups = new Map<string, Map<string, Kind> | undefined>();
  const crds = new Map<string, Kind | undefined>();

  const published = (type: TypeName): Kind | undefined => {
    if (!groups.has(type.group)) {
      const catalogue = entry(`group ${type.group}`) as Catalogue | undefined;
      groups.set(type.group, catalogue && openCatalogue(catalogue, server));
    }
    return groups.get(type.group)?.get(groupKindOf(type));
  };
  const custom = (type: TypeName): Kind | undefined => {
    const key = groupKindOf(type);
    if (!crds.has(key)) {
      const crd = entry(`crd ${key}`) as KindDefinition | undefined;
      crds.set(key, crd && openKind(crd, published(CRD_TYPE)?.components ?? {}));
    }
    return crds.get(key);
  };
  const lookup = (type: TypeName): Kind | undefined => {
    const kind = published(type);
    return kind?.source === 'builtin' ? kind : (custom(type) ?? kind);
  };
  const mutators = (): Promise<Mutator[]> => {
    const stored = entry('mutators') as Snapshot['mutators'];
    return Array.isArray(stored)
      ? Promise.resolve(stored)
      : Promise.reject(new UnavailableError(stored.unread));
  };
  return { schemas: { lookup }, cluster: { mutators } };
}

function entriesOf(bytes: Buffer): (key: string) => unknown {
  const [first, ...lines] = linesOf(bytes);
  const header = parseJson(new TextDecoder().decode(first));
  const format = valueAt(header, 'format');
  if (valueAt(header, 'snapshot') !== SIGNATURE || typeof format !== 'number')
    throw new InputError('not a snapshot in UTF-8, as "fieldgate schemas" prints one');
  if (format > FORMAT)
    throw new InputError(
      `a snapshot of format ${format}, and this fieldgate reads up to ${FORMAT}; upgrade it`,
    );
  if (valueAt(header, 'checksum') !== checksumOf(lines))
    throw new InputError('the snapshot was cut short or edited; make it again with "fieldgate schemas"');

  // Each line starts with `["key",`.
  const byKey = new Map(lines.map((line) => [line.toString('utf8', 2, line.indexOf('"', 2)), line]));
  return (key) => valueAt(parseJson(byKey.get(key)?.toString() ?? '[]'), 1);
}

// Without their ends, which git and editors change. Decoding the whole file would take longer than a small check.
function linesOf(bytes: Buffer): Buffer[] {
  const lines: Buffer[] = [];
  for (let start = 0; start < bytes.length;) {
    const found = bytes.indexOf('\n', start);
    const end = found < 0 ? bytes.length : found;
    const line = bytes.subarray(start, bytes[end - 1] === 0x0d ? end - 1 : end);
    if (line.length > 0) lines.push(line);
    start = end + 1;
  }
  return lines;
}

// With this, a line can be trusted without being parsed.
function checksumOf(lines: readonly (string | Buffer)[]): number {
  return lines.reduce<number>((sum, line) => crc32(line, sum), 0);
}
