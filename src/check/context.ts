import { stringAt } from '../manifest/json.js';
import type { Document } from '../manifest/manifest.js';
import type { Write } from '../rules/rule.js';
import type { Requester } from './exemptions.js';
import type { Policy } from './policy.js';
import type { Subject } from './verdict.js';

export type Operation = 'install' | 'upgrade';

/** What is known about a set of manifests that are checked together. */
export interface Context extends Write {
  policy: Policy;
  /** The Helm operation, which decides the hooks that run. Absent where Helm is not involved. */
  operation?: Operation;
  /** Where an object goes that names no namespace. */
  namespace?: string;
  release?: string;
  chart?: string;
  requester?: Requester;
  /** The API server has validated the object already. */
  validated?: boolean;
  /** Past this many errors in one object, the search stops. */
  maxErrors?: number;
  /** Nothing here may deny. */
  warnOnly?: boolean;
}

export function subjectOf(document: Document, { namespace, release, chart }: Context): Subject {
  const { file, line, template } = document.place;
  const manifest = document.status === 'manifest' ? document : undefined;
  const metadata = manifest?.object.metadata;
  return {
    apiVersion: manifest?.apiVersion,
    kind: manifest?.type.kind,
    namespace: stringAt(metadata, 'namespace') ?? namespace,
    name: stringAt(metadata, 'name') ?? stringAt(metadata, 'generateName'),
    release,
    // In the output of `helm template`, only the path of a template tells the chart.
    chart: chart ?? template?.split('/', 1)[0],
    file,
    line,
    template,
  };
}
