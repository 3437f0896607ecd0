// What the user asked to have checked, and what else of the repository bears on it.
import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { splitDocuments, type Chunk } from '../manifest/documents.js';
import { EMPTY_FILE, KUSTOMIZATION_FILES, mayDeploy } from '../manifest/files.js';
import { memoise } from '../manifest/memoise.js';
import { CRD_TYPE } from '../schema/crd.js';
import { namesOf } from './references.js';
import { objectsIn, type Deployed } from './deployed.js';
import { GapError } from './gap.js';
import { resourcesOf, withIncluded, type Kustomization, type Reference } from './kustomize/kustomization.js';
import type { Layout } from './layout.js';
import { searchFolder, type Excludes } from './search.js';
import { bytesOf } from './sources.js';

export const REFERRED_TO = /kind"?: *["']?(ConfigMap|Secret|\w+Repository|HelmChart|ArtifactGenerator)\b/;

export interface Selection {
  /** The files that were named, or found in a folder that was. */
  files: Set<string>;
  named: Set<string>;
  /** Those, and the others of the repository where they may bear on them. */
  context: Set<string>;
  /** All of the repository is selected. */
  isWhole: boolean;
  archives: string[];
  kustomizations: Kustomization[];
  /** Whether a kustomization reads the file. */
  isRead: (file: string) => boolean;
  /** The objects, as they are written, of all files that hold one of Flux or Argo CD. */
  deployers: Deployed[];
  /** Finds objects as they are written. */
  written: (kind: string, name: string) => Deployed[];
  gaps: GapError[];
}

/** One document of a file, so that a search parses no other. */
interface FileChunk extends Chunk {
  file: string;
  objects?: Deployed[];
}

function chunksOf(file: string, bytes: Buffer, isWanted: (text: string) => boolean): FileChunk[] {
  return [...splitDocuments(bytes.toString())]
    .filter(({ text }) => isWanted(text))
    .map((chunk) => ({ ...chunk, file }));
}

function objectsOf({ file, text, firstLine }: FileChunk): Deployed[] {
  return objectsIn(file, '\n'.repeat(firstLine - 1) + text);
}

export function select(
  paths: readonly string[],
  layout: Layout,
  excludes: Excludes,
  withContext = false,
): Selection {
  const { root } = layout;
  const files = new Set<string>();
  const named = new Set<string>();
  const archives: string[] = [];
  const gaps: GapError[] = [];
  for (const path of paths) {
    const isFolder = statSync(path).isDirectory();
    if (excludes({ path, isFolder })) continue;
    if (!isFolder) {
      if (path.endsWith('.tgz')) archives.push(path);
      else named.add(path);
    }
    const found = isFolder
      ? searchFolder(path, { root, excludes })
      : { files: named.has(path) ? [path] : [], gaps: [] };
    if (isFolder && found.files.length + found.gaps.length === 0)
      gaps.push(new GapError({ file: path }, 'the folder has no .yaml, .yml or .json file'));
    if (isFolder && found.files.every((file) => statSync(file).size === 0))
      gaps.push(...found.files.map((file) => new GapError({ file }, EMPTY_FILE)));
    for (const file of found.files) files.add(file);
    gaps.push(...found.gaps);
  }

  const deployersIn = (some: readonly string[]): Deployed[] =>
    some.flatMap((file) => {
      const bytes = bytesOf(file);
      return mayDeploy(bytes) && layout.chartOf(file) === undefined
        ? chunksOf(file, bytes, mayDeploy).flatMap(objectsOf)
        : [];
    });
  const own = deployersIn([...files]);
  // An overlay or a Flux Kustomization anywhere in the repository may complete what was named.
  const isWhole = paths.includes(root);
  const needsContext =
    !isWhole &&
    existsSync(join(root, '.git')) &&
    (withContext ||
      own.length > 0 ||
      layout.kustomizationsAround([...files]).length > 0 ||
      isUsedFromAfar(files, layout, excludes));
  const others = needsContext
    ? searchFolder(root, { root, excludes }).files.filter((file) => !files.has(file))
    : [];
  const all = [...files, ...others];
  const kustomizations = layout.kustomizationsAround([
    ...files,
    ...others.filter((file) => KUSTOMIZATION_FILES.includes(basename(file))),
  ]);

  const reads = new Set(kustomizations.flatMap((kustomization) => [...kustomization.reads]));
  const resources = new Set(kustomizations.flatMap(resourcesOf));
  const isWritten = (file: string): boolean => resources.has(file) || !reads.has(file);
  const holders = memoise(() =>
    all
      .filter((file) => isWritten(file) && layout.chartOf(file) === undefined)
      .flatMap((file) =>
        chunksOf(file, bytesOf(file), (text) => !text.includes(CRD_TYPE.kind) && REFERRED_TO.test(text)),
      ),
  );
  const ofKind = memoise((kind: string) => holders(undefined).filter(({ text }) => text.includes(kind)));
  const written = memoise(
    ([kind, name]: [string, string]) =>
      ofKind(kind)
        .filter(({ text }) => text.includes(name))
        .flatMap((holder) => (holder.objects ??= objectsOf(holder)))
        .filter((object) => object.type.kind === kind && namesOf(object).includes(name)),
    (key) => key.join('/'),
  );
  return {
    files,
    named,
    context: new Set(all),
    isWhole,
    archives,
    kustomizations: [...new Set(kustomizations.flatMap((kustomization) => [...withIncluded(kustomization)]))],
    isRead: (file) => reads.has(file),
    deployers: [...own, ...deployersIn(others)].filter(({ file }) => isWritten(file)),
    written: (kind, name) => written([kind, name]),
    gaps,
  };
}

/** Whether a kustomization in another folder reads one of these files, or one beside them, as Flux allows. */
function isUsedFromAfar(files: ReadonlySet<string>, layout: Layout, excludes: Excludes): boolean {
  const { root } = layout;
  const folders = new Set([...files].map((file) => dirname(file)));
  const wants = (name: string): boolean => KUSTOMIZATION_FILES.includes(name);
  const leaving = searchFolder(root, { root, excludes, wants }).files.filter((file) =>
    bytesOf(file).includes('../'),
  );
  return layout
    .kustomizationsAround(leaving)
    .some(({ reads }) => reads.values().some((read) => folders.has(dirname(read))));
}

/** Which of a build's objects the selection bears on: those of a selected file, and all that a selected kustomization or patch shapes. */
export function concerns(top: Kustomization, { files }: Selection): (file: string) => boolean {
  const shaped = [...withIncluded(top)].filter((one) => isShapedBy(one, files));
  if (shaped.some((one) => one === top || one.isComponent)) return () => true;
  return (file) => files.has(file) || shaped.some(({ reads }) => reads.has(file));
}

/** Whether its own file, or one of its patches, generators or values, is among these. */
export function isShapedBy({ file, references }: Kustomization, files: ReadonlySet<string>): boolean {
  const isAmong = ({ role, target }: Reference): boolean =>
    target.type === 'plugins'
      ? target.files.some((own) => files.has(own)) ||
        target.plugins.some((plugin) => plugin.references.some(isAmong))
      : role !== 'resource' && target.type === 'file' && files.has(target.file);
  return files.has(file) || references.some(isAmong);
}

/** The part of a selection that lies in these files. */
export function narrowed(whole: Selection, files: ReadonlySet<string>): Selection {
  return {
    ...whole,
    files: new Set([...whole.files].filter((file) => files.has(file))),
    archives: whole.archives.filter((file) => files.has(file)),
    gaps: whole.gaps.filter(({ place }) => files.has(place.file)),
    isWhole: false,
  };
}
