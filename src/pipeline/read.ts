// The first stage: a release, or files, as a set of manifests. `applied.ts` reads objects and their annotations.
import type { Requester } from '../configuration/exemptions.js';
import { ownTextOf } from '../templates/garble.js';
import { MAX_NODES_PER_DOCUMENT, releaseDocuments } from '../helm/release-documents.js';
import type { Installer } from '../helm/installer.js';
import { textOf, type Chart, type Release } from '../helm/release.js';
import { whereWritten, type WhereWritten } from '../locate/written.js';
import { readDocuments, type ReadOptions } from '../manifest/documents.js';
import { groupKindOf, type Document, type Manifest, type Place, type Written } from '../manifest/manifest.js';
import type { Path } from '../manifest/path.js';
import { isValidated, type Operation, type Origin, type ReleaseOrigin } from '../rules/origin.js';
import type { Problem } from '../rules/problem.js';
import type { RuleId } from '../rules/rule.js';
import { crdSet } from '../schema/crd-set.js';
import { isCrd } from '../schema/crd.js';
import { openKind, type KindDefinition } from '../schema/kind.js';

/** The release in the cluster that manifests from outside it are to be deployed as. */
export interface Target {
  release: string;
  namespace: string;
  operation: Operation;
}

/** A problem that was found outside the rules' walk. It gets its rule's level and exemptions like any other. */
export interface Noted extends Problem {
  rule: RuleId;
  /** Raises a rule whose level is warning, where the deploy is known to fail on it. */
  level?: 'error';
}

type FindLaterCrd = (type: { group: string; kind: string }) => KindDefinition | undefined;

/** Manifests that are deployed together, and so checked together. */
export interface ManifestSet {
  origin: Origin;
  /** Read once, as they come. */
  documents: Iterable<Document>;
  /** Where an object goes that names no namespace. */
  namespace?: string;
  release?: string;
  chart?: string;
  requester?: Requester;
  /** CRDs that are not among the documents, and are applied before them. */
  laterCrds?: FindLaterCrd;
  /** Where one of the user's values was written. */
  locateValue?: (path: Path) => Written | undefined;
  /** For an object that is known only in part: a problem is `excused` if it rests on a variable or on ciphertext. */
  trustIn?: (manifest: Manifest, problem: Problem) => 'excused' | 'unsure' | undefined;
  /** Whether a problem may come from the release name that `check` made up. */
  restsOnName?: (manifest: Manifest, problem: Problem) => boolean;
  /** What the reader found in one of the manifests, such as a variable that nothing defines. */
  notedIn?: (manifest: Manifest) => Iterable<Noted>;
  /** What the reader found outside any manifest, such as a patch with no target. */
  noted?: Iterable<Noted & { place: Place }>;
}

export function readFiles(
  documents: Iterable<Document>,
  { namespace, release }: Pick<ManifestSet, 'namespace' | 'release'> = {},
): ManifestSet {
  return { origin: { type: 'files' }, documents, namespace, release };
}

/** Flux keeps a record in its own namespace, so that one counts only if the release names none. */
export function readRelease(
  release: Release,
  operation: Operation,
  recordNamespace?: string,
  installer?: Installer,
  parse?: ReadOptions['parse'],
): ManifestSet & { origin: ReleaseOrigin } {
  const chartCrd = chartCrds(release.chart);
  const chartKind: ReleaseOrigin['chartKind'] = (kind) => {
    const definition = chartCrd(kind);
    return definition && openKind(definition, kind.components);
  };
  return {
    origin: { type: 'release', release, operation, installer, chartKind, isOwnText: ownTextOf(release) },
    // Helm has applied `crds/` before it writes the record, if at all. nelm does so afterwards, on upgrades too.
    laterCrds: installer?.engine === 'nelm' ? chartCrd : undefined,
    documents: located(releaseDocuments(release, parse), whereWritten(release)),
    namespace: release.namespace || recordNamespace,
    release: release.name,
    chart: release.chart?.metadata?.name,
  };
}

/** A set of the target's release, as Helm would deploy it there. */
export function aimedAt(target: Target | undefined, set: ManifestSet): ManifestSet {
  const { origin, release, namespace = target?.namespace } = set;
  if (target === undefined || isValidated(origin) || release !== target.release) return set;
  return {
    ...set,
    namespace,
    origin: { ...origin, operation: target.operation, installer: { engine: 'helm' } },
  };
}

function* located(documents: Iterable<Document>, written: WhereWritten): Generator<Document> {
  for (const document of documents) {
    if (document.status === 'manifest') document.locate = (path, isKey) => written(document, path, isKey);
    yield document;
  }
}

// The chart's `crds/` is read only when a kind is asked for, and each file only once.
function chartCrds(chart: Chart | null | undefined): FindLaterCrd {
  let unread: Set<string> | undefined;
  const crds = crdSet();
  return (wanted) => {
    unread ??= new Set(
      chart?.files?.filter(({ name }) => name.startsWith('crds/')).map(({ data }) => textOf(data)),
    );
    for (const text of unread) {
      if (!text.includes(wanted.group) || !text.includes(wanted.kind)) continue;
      unread.delete(text);
      for (const document of readDocuments(text, { maxNodes: MAX_NODES_PER_DOCUMENT })) {
        if (document.status === 'manifest' && isCrd(document)) crds.add(document);
      }
    }
    return crds.sound().find((crd) => groupKindOf(crd) === groupKindOf(wanted));
  };
}
