import type { JsonObject } from '../manifest/json.js';
import type { Path } from '../manifest/path.js';

export interface ChartFile {
  name: string;
  /** Base64. */
  data?: string | null;
}

interface Dependency {
  name?: string;
  alias?: string;
  condition?: string;
}

export interface Chart {
  metadata?: { name?: string; version?: string; dependencies?: Dependency[] | null } | null;
  lock?: { dependencies?: Dependency[] | null } | null;
  templates?: ChartFile[] | null;
  files?: ChartFile[] | null;
  values?: JsonObject | null;
  /** values.schema.json, in base64. */
  schema?: string | null;
  /** Those under `charts/`. A record has none. */
  subcharts?: Chart[];
}

export interface Hook {
  path?: string;
  manifest?: string;
  events?: string[] | null;
}

/** The parts of Helm's release record that fieldgate reads, under Helm's names. */
export interface Release {
  name: string;
  namespace?: string;
  info: { status: string; description?: string; first_deployed?: string };
  chart?: Chart | null;
  /** The user's values. */
  config?: JsonObject | null;
  manifest?: string;
  hooks?: Hook[] | null;
  apply_method?: string;
  /** The keys of the values files that hold a YAML anchor. A record has none. */
  anchorHolders?: Path[];
  /** How a number among the values or the defaults is written in its file, such as `1.10`. A record does not tell. */
  spellingOf?: (path: Path) => string | undefined;
}

export function textOf(base64: string | null | undefined): string {
  return Buffer.from(base64 ?? '', 'base64').toString();
}
