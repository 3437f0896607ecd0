// The files that no build or chart takes, which are checked as they are written.
import { dirname, relative } from 'node:path';
import { causeOf, foldersUp, readText } from '../manifest/files.js';
import type { Document, Manifest } from '../manifest/manifest.js';
import { stringAt } from '../manifest/json.js';
import { memoise } from '../manifest/memoise.js';
import type { PartlyKnown } from './partly-known.js';
import { SKIP_MARKER } from './argo-cd/directories.js';
import type { Deployments } from './deployments.js';
import { fileDocuments } from './file-documents.js';
import { isOfFlux, patchesFluxObjects } from './flux/kustomization.js';
import { excused, type GapError } from './gap.js';
import { readResources } from './kustomize/build.js';
import { patchFoldersOf, resourcesOf, type Kustomization } from './kustomize/kustomization.js';
import type { Layout } from './layout.js';
import type { Selection } from './selection.js';
import type { Show } from './shown.js';
import { bytesOf, orNone } from './sources.js';

const PATCH_DIRECTIVE = /^[\s{,"'-]*\$patch["']?:|[{,] *["']?\$patch["']?:/m;
const CALLED_PATCH = /(^|[^a-z])patch(es)?[^a-z]/i;

export interface Listeners {
  onOther: () => void;
  onGap: (gap: GapError) => void;
  /** Takes each file, as it is shown, that was not named and is likely a patch. */
  onPatch: (file: string) => void;
}

export function* plainDocuments(
  selection: Selection,
  layout: Layout,
  { builds, directories, isTaken, hasDefaults }: Deployments,
  { onOther, onGap, onPatch }: Listeners,
  show: Show,
): Generator<Document> {
  const built = new Set(builds.flatMap(({ objects }) => objects.map(({ file }) => file)));
  const resources = new Set(selection.kustomizations.flatMap(resourcesOf));
  const patchFolders = new Set(selection.kustomizations.flatMap(patchFoldersOf));
  // A Flux object that is out of use has not had the patch that completes the others.
  const completesFlux =
    hasDefaults() || selection.kustomizations.some(({ value }) => patchesFluxObjects(value));
  const identitiesIn = memoise(
    (holder: Kustomization) => new Set(orNone(() => readResources(holder)).map(identityOf)),
  );

  for (const file of selection.files) {
    const isNamed = selection.named.has(file);
    if (built.has(file) || layout.chartOf(file) !== undefined) continue;
    const isPart = isTaken(file) || selection.isRead(file);
    if (isPart && !(isNamed && resources.has(file))) {
      if (!isTaken(file)) onOther();
      continue;
    }
    try {
      const text = readText(file);
      const answers = directories.map((takes) => takes(file));
      if (text.includes(SKIP_MARKER) || (answers.includes(false) && !answers.includes(true))) {
        onOther();
        continue;
      }
      // Below a kustomization that does not list it, or beside another patch, it may be a patch that is out of use.
      const isBesidePatch = patchFolders.has(dirname(file)) && !answers.includes(true);
      const holder = foldersUp(dirname(file), layout.root).map(layout.kustomizations.at).find(Boolean);
      const around = holder?.folder ?? (isBesidePatch ? dirname(file) : undefined);
      const isPatch =
        isPart ||
        (around !== undefined && (PATCH_DIRECTIVE.test(text) || CALLED_PATCH.test(relative(around, file))));
      if (isPatch && !isNamed) onPatch(show(file));
      // In a comment, or in a form that kustomize no longer reads.
      const isMentioned =
        holder !== undefined && bytesOf(holder.file).includes(relative(holder.folder, file));
      const lacksOf = (manifest: Manifest): PartlyKnown['lacks'] => {
        if (isPatch || (completesFlux && isOfFlux(manifest))) return 'rest';
        if (holder !== undefined && identitiesIn(holder).has(identityOf(manifest))) return 'rest';
        return isBesidePatch || holder?.folder === dirname(file) || isMentioned ? 'maybe-rest' : undefined;
      };
      const documents = fileDocuments(show(file), text, { onOther, isFound: !isNamed });
      // Ansible and others keep their templates as Helm does.
      if (/\/templates\/[^/]*$/.test(file) && /\{[{%]/.test(text) && !text.includes('# Source: ')) {
        const all = [...documents];
        if (isNamed || all.every(isReadable)) yield* all.map((one) => ({ ...one, variables: 'templated' }));
        else onGap(excused({ file }, 'it is a template, and not of a chart; check what it renders'));
        continue;
      }
      for (const document of documents)
        yield document.status === 'manifest'
          ? Object.assign(document, { lacks: lacksOf(document) })
          : document;
    } catch (error) {
      yield { status: 'unreadable', reason: causeOf(error), place: { file: show(file) } };
    }
  }
}

function identityOf({ type, object }: Manifest): string {
  return `${type.kind}/${stringAt(object, 'metadata', 'name') ?? ''}`;
}

// To YAML, a `{{ name }}` outside quotes is a map whose key is a map.
function isReadable(document: Document): boolean {
  return document.status === 'manifest' && !JSON.stringify(document.object).includes('"[object Object]":');
}
