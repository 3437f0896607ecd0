import { groupKindOf, type Manifest } from '../manifest/manifest.js';
import { crdDefect, defineCrd, kindNamedBy, openCrd } from '../schema/crd.js';
import { UnavailableError, type Kind, type KindDefinition, type SchemaSource } from '../schema/kind.js';

interface LocalCrd {
  define: () => KindDefinition;
  kind?: Promise<Kind>;
}

export interface LocalCrds {
  add: (crd: Manifest) => void;
  /** The manifest's kind as a CRD beside it defines it. One in its own file comes first. */
  kindOf: (manifest: Manifest) => Promise<Kind> | undefined;
}

/** The CRDs among the manifests under check. They count for those manifests alone. */
export function localCrds(builtins: SchemaSource): LocalCrds {
  const byKind = new Map<string, Map<string | undefined, LocalCrd>>();
  return {
    add: (crd) => {
      const named = kindNamedBy(crd.object);
      if (named === undefined) return;
      const byFile = byKind.get(groupKindOf(named)) ?? new Map<string | undefined, LocalCrd>();
      byKind.set(groupKindOf(named), byFile.set(crd.place.file, { define: definer(crd) }));
    },
    kindOf: (manifest) => {
      const byFile = byKind.get(groupKindOf(manifest.type));
      const crd = byFile?.get(manifest.place.file) ?? byFile?.values().next().value;
      return crd && (crd.kind ??= Promise.resolve().then(() => openCrd(crd.define(), builtins)));
    },
  };
}

// Compacts at once, so that the parsed CRD, which is mostly descriptions, can be freed.
function definer({ object }: Manifest): () => KindDefinition {
  const defect = crdDefect(object);
  const definition = defect === undefined ? defineCrd(object) : undefined;
  return () => {
    if (definition === undefined) throw new UnavailableError(`its CRD is broken: ${defect ?? ''}`);
    return definition;
  };
}
