import { stringAt, type JsonObject } from './json.js';
import type { Path } from './path.js';

export interface TypeName {
  group: string;
  version: string;
  kind: string;
}

/** Where a document or a field was written. */
export interface Place {
  file?: string;
  line?: number;
  /** The chart's template, from Helm's `# Source:` comment. */
  template?: string;
}

/** A place whose file is known. */
export type FilePlace = Place & { file: string };

/** The place to change for a field, with the ways that led there. Its file and template are set where they are not the document's. */
export interface Written extends Place {
  /** The line in the chart's template. */
  templateLine?: number;
  /** The path in the user's values. */
  valuesPath?: Path;
  /** The path in the chart's own values. */
  defaultsPath?: Path;
}

/** One Kubernetes object as its author wrote it. */
export interface Manifest {
  status: 'manifest';
  object: JsonObject;
  apiVersion: string;
  type: TypeName;
  place: Place;
  /** The events of a Helm hook, where a release record names them. */
  hookEvents?: readonly string[];
  repeatedKeys?: readonly Path[];
  /** Keys such as `y` or `on`. Each path ends in what YAML made of the key: `true` or `false`. */
  booleanKeys?: readonly Path[];
  /** False for a key that was written with a colon of its own. Absent where the text is not at hand. */
  mayLackColon?: (path: Path) => boolean;
  /** With `isKey` the fault is in the key, wherever its value came from. */
  locate?: (path: Path, isKey?: boolean) => Written | undefined;
}

/** A document that gave no manifest. `other` is sound YAML that does not set out to be a Kubernetes object. */
export interface Unreadable {
  status: 'unreadable' | 'limit' | 'other';
  reason: string;
  place: Place;
}

export type Document = Manifest | Unreadable;

export function toManifest(object: JsonObject, place: Place = {}): Manifest | undefined {
  const apiVersion = stringAt(object, 'apiVersion');
  const kind = stringAt(object, 'kind');
  if (apiVersion === undefined || kind === undefined) return undefined;
  const slash = apiVersion.indexOf('/');
  const type = {
    group: slash < 0 ? '' : apiVersion.slice(0, slash),
    version: apiVersion.slice(slash + 1),
    kind,
  };
  return { status: 'manifest', object, apiVersion, type, place };
}

/** Helm applies the `crds/` of a chart or subchart apart from the rest. `templates/crds/` is like any other template. */
export function isInCrdsFolder(template: string | undefined): boolean {
  return template !== undefined && /^[^/]+\/(charts\/[^/]+\/)*crds\//.test(template);
}

export function apiVersionOf(group: string, version: string): string {
  return group === '' ? version : `${group}/${version}`;
}

export function groupKindOf({ group, kind }: { group: string; kind: string }): string {
  return `${group}/${kind}`;
}
