import { holdsPlaceholder, withoutSops } from '../manifest/placeholders.js';
import { readDocuments } from '../manifest/documents.js';
import type { Document, Manifest } from '../manifest/manifest.js';
import type { Path } from '../manifest/path.js';
import type { PartlyKnown } from './partly-known.js';
import type { Helm } from './charts/helm.js';
import type { ChartStore } from './charts/store.js';
import type { GapError } from './gap.js';
import type { Source } from './sources.js';
import type { Workspace } from './workspace.js';

/** What rendering needs. */
export interface Renderers {
  root: string;
  workspace: Workspace;
  helm: Helm;
  charts: ChartStore;
  onGap: (gap: GapError) => void;
}

/** An object that the repository deploys. */
export interface Deployed extends PartlyKnown {
  /** The file that it started from. */
  file: string;
  locate: Source['locate'];
  /** Where it holds a variable that Flux will look for, and that nothing defines. */
  undefinedAt?: readonly Path[];
}

export function sourceOf({ object, locate }: Deployed): Source {
  return { value: object, locate };
}

export function isManifest<Given extends Manifest>(
  document: Given | Exclude<Document, Manifest>,
): document is Given {
  return document.status === 'manifest';
}

export function asWritten(manifest: Manifest, file: string): Deployed {
  return {
    ...manifest,
    file,
    locate: (path) => ({ file, line: (path.length === 0 ? manifest.place : manifest.locate?.(path))?.line }),
  };
}

export function objectsIn(file: string, text: string): Deployed[] {
  return [...readDocuments(text, { file })].filter(isManifest).map((manifest) => asWritten(manifest, file));
}

/** Gives an object as it will be applied. */
export type Finish = (object: Deployed) => Deployed;

export function withUnknownDeployer<Given extends PartlyKnown>(manifest: Given): Given {
  return holdsPlaceholder(manifest.object)
    ? { ...manifest, object: withoutSops(manifest.object), variables: 'possible' }
    : manifest;
}
