import { MAX_NODES_PER_DOCUMENT } from '../helm/release-documents.js';
import { textOf, type Chart } from '../helm/release.js';
import { readDocuments } from '../manifest/documents.js';
import { groupKindOf } from '../manifest/manifest.js';
import { crdDefect, defineCrd, isCrd } from '../schema/crd.js';
import { openKind, type Kind, type KindDefinition } from '../schema/kind.js';

/** Finds a kind in the chart's `crds/`, which is read only when a hint asks, and each file only once. */
export function chartCrds(chart: Chart | null | undefined): (kind: Kind) => Kind | undefined {
  let unread: Set<string> | undefined;
  const definitions = new Map<string, KindDefinition>();
  return (wanted) => {
    unread ??= new Set(
      chart?.files?.filter(({ name }) => name.startsWith('crds/')).map(({ data }) => textOf(data)),
    );
    for (const text of unread) {
      if (!text.includes(`${wanted.plural ?? ''}.${wanted.group}`)) continue;
      unread.delete(text);
      for (const document of readDocuments(text, { maxNodes: MAX_NODES_PER_DOCUMENT })) {
        if (document.status !== 'manifest' || !isCrd(document) || crdDefect(document.object)) continue;
        const definition = defineCrd(document.object);
        definitions.set(groupKindOf(definition), definition);
      }
    }
    const definition = definitions.get(groupKindOf(wanted));
    return definition && openKind(definition, wanted.components);
  };
}
