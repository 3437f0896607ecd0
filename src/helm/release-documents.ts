import { readDocuments, type ReadOptions } from '../manifest/documents.js';
import type { Document } from '../manifest/manifest.js';
import type { Release } from './release.js';

const MAX_DOCUMENTS = 50_000;
export const MAX_NODES_PER_DOCUMENT = 500_000;

/** The documents of a release's manifest and hooks. */
export function* releaseDocuments(release: Release, parse?: ReadOptions['parse']): Generator<Document> {
  const options = { maxNodes: MAX_NODES_PER_DOCUMENT, isRecord: true, parse };
  let count = 0;
  for (const { manifest = '', path, events } of [{ manifest: release.manifest }, ...hooksOf(release)]) {
    for (const document of readDocuments(manifest, { ...options, template: path })) {
      if (++count > MAX_DOCUMENTS) {
        yield {
          status: 'limit',
          reason: `the release has more than the limit of ${MAX_DOCUMENTS} objects`,
          place: {},
        };
        return;
      }
      // Lines in a release record mean nothing to its author.
      if (document.status === 'manifest') Object.assign(document, { hookEvents: events, locate: undefined });
      yield document;
      // The verdict is settled, and each further document could cost as much again.
      if (document.status === 'limit') return;
    }
  }
}

function hooksOf({ hooks }: Release): { manifest?: string; path?: string; events?: string[] }[] {
  return (hooks ?? []).map((hook) => ({ ...hook, events: hook.events ?? [] }));
}
