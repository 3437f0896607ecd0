// The second stage: each manifest's kind, from the set's own CRDs or else from the cluster.
import { MIB } from '../manifest/limits.js';
import { groupKindOf, type Document, type Manifest, type TypeName } from '../manifest/manifest.js';
import { memoise } from '../manifest/memoise.js';
import { isValidated, operationOf } from '../rules/origin.js';
import { crdSet } from '../schema/crd-set.js';
import { CRD_TYPE, crdDefect, isCrd, kindNamedBy, openCrd } from '../schema/crd.js';
import type { Kind, KindDefinition } from '../schema/kind.js';
import { gapOf } from './failure.js';
import type { Run, Turn } from './run.js';
import { compareTurns, turnOf } from './sequence.js';
import type { Gap } from './verdict.js';

/** In a longer manifest, whole CRDs would take too much of a worker's memory. */
const MAX_KEPT_WHOLE = 4 * MIB;

export interface Resolved {
  /** Its position in the set. */
  index: number;
  document: Document;
  kind?: Kind;
  /** A CRD in the set defines the kind, so the cluster has no say in it. */
  isOwnKind?: boolean;
  /** The cluster's, where the set's comes from a chart's `crds/`. Helm leaves an installed CRD as it is. */
  installedKind?: Kind;
  /** For a CRD, why it defines nothing. */
  defect?: string;
  /** The cluster's, for a custom kind. */
  kubeVersion?: string;
  gap?: Gap;
}

/**
 * Built-in kinds are passed on as they are read, so that a large input is never in memory whole.
 * The others wait for the end, since their CRD may still come.
 */
export async function* resolve({ set, schemas, otherCrds, catalogued }: Run): AsyncGenerator<Resolved> {
  const { documents, origin } = set;
  const lookup = memoise(async (type: TypeName) => schemas.lookup(type), groupKindOf);
  const open = memoise((crd: KindDefinition) => openCrd(crd, schemas));
  // Few of a release's CRDs have an object beside them.
  const crds = crdSet(origin.type === 'release' && (origin.release.manifest?.length ?? 0) < MAX_KEPT_WHOLE);
  const operation = operationOf(origin);
  // When the set first writes the CRD of each kind.
  const turns = new Map<string, Turn>();
  const takeCrd = (manifest: Manifest): string | undefined => {
    if (!isCrd(manifest) || isValidated(origin)) return undefined;
    const [named, turn] = [kindNamedBy(manifest.object), turnOf(manifest, operation)];
    if (turn.phase === 'idle') return crdDefect(manifest.object);
    const first = named && turns.get(groupKindOf(named));
    if (named && (first === undefined || compareTurns(turn, first) < 0)) turns.set(groupKindOf(named), turn);
    return crds.add(manifest, manifest.place.file);
  };
  const resolveLate = async (waiting: Resolved & { document: Manifest }): Promise<Resolved> => {
    const { type, place } = waiting.document;
    try {
      const installed = async (): Promise<Kind | undefined> => {
        const given = otherCrds?.(type);
        return given === undefined ? lookup(type) : open(given);
      };
      const own = crds.find(type, place.file) ?? set.laterCrds?.(type);
      if (own === undefined) {
        const kind = await installed();
        const listed = kind === undefined ? await catalogued?.(type) : undefined;
        return { ...waiting, kind: listed === undefined ? kind : await open(listed) };
      }
      const turn = turns.get(groupKindOf(type));
      const isLate = turn !== undefined && compareTurns(turnOf(waiting.document, operation), turn) < 0;
      const old = isLate || turn?.phase === 'crds' ? await installed().catch(() => undefined) : undefined;
      // A hook that runs before its CRD is written meets the old one.
      if (isLate && old !== undefined) return { ...waiting, kind: old };
      return { ...waiting, kind: await open(own), isOwnKind: true, installedKind: old };
    } catch (error) {
      return { ...waiting, gap: gapOf(error) };
    }
  };

  const waiting: (Resolved & { document: Manifest })[] = [];
  let next = 0;
  for (const document of documents) {
    const index = next++;
    if (document.status !== 'manifest') {
      yield {
        index,
        document,
        gap: { cause: document.status === 'limit' ? 'limit' : 'unreadable', reason: document.reason },
      };
      continue;
    }
    const defect = takeCrd(document);
    const kind = await lookup(document.type).catch(() => undefined);
    if (kind?.source === 'builtin') yield { index, document, kind, defect };
    else waiting.push({ index, document, defect });
  }
  for (const entry of waiting) {
    const resolved = await resolveLate(entry);
    const builtin = resolved.kind && (await lookup(CRD_TYPE).catch(() => undefined));
    yield { ...resolved, kubeVersion: builtin?.server?.version };
  }
}
