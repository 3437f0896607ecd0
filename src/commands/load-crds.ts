// The paths given with `--crds`. Their other objects are ignored, so an operator's whole manifest will do.
import { readDocuments } from '../manifest/documents.js';
import { causeOf, decode, readBytes, readStdin, statsOf, STDIN } from '../manifest/files.js';
import type { Document } from '../manifest/manifest.js';
import { failureOf } from '../pipeline/failure.js';
import { unchecked, type Unchecked } from '../pipeline/verdict.js';
import { crdIndex, type FindCrd } from '../schema/crd-index.js';
import { crdSet, type CrdSet } from '../schema/crd-set.js';
import { CRD_TYPE, isCrd } from '../schema/crd.js';
import type { KindDefinition } from '../schema/kind.js';
import { filesBelow } from './read-files.js';

interface CrdFile {
  file: string;
  bytes: Buffer;
}

// A file that lacks one of these holds no sound CRD.
const SIGNS = [CRD_TYPE.kind, CRD_TYPE.group, 'group', 'openAPIV3Schema'];

/** Parses them all. */
export async function loadCrds(
  paths: readonly string[],
): Promise<{ crds: KindDefinition[]; faults: Unchecked[] }> {
  const crds = crdSet();
  const faults: Unchecked[] = [];
  for (const path of paths) faults.push(...addAll(path, await readPath(path, faults), crds));
  return { crds: crds.sound(), faults };
}

/** Parses each when its kind is asked for. Only a path that cannot hold a sound CRD is parsed now, to say why. */
export async function indexCrds(
  paths: readonly string[],
  bounds?: string,
): Promise<{ find: FindCrd; faults: Unchecked[] }> {
  const texts: Buffer[] = [];
  const faults: Unchecked[] = [];
  for (const path of paths) {
    const files = await readPath(path, faults, bounds);
    const isPlausible = files.some(
      ({ bytes }) =>
        SIGNS.every((sign) => bytes.includes(sign)) && !bytes.includes(`${CRD_TYPE.group}/v1beta1`),
    );
    if (!isPlausible) faults.push(...addAll(path, files, crdSet()));
    texts.push(...files.map(({ bytes }) => bytes));
  }
  return { find: crdIndex(() => texts.toReversed()), faults };
}

async function readPath(path: string, faults: Unchecked[], bounds?: string): Promise<CrdFile[]> {
  if (path === STDIN) return [{ file: 'stdin', bytes: await readStdin() }];
  const attempt = <T>(file: string, read: () => T[]): T[] => {
    try {
      return read();
    } catch (error) {
      faults.push(unchecked({ file }, 'unreadable', causeOf(error)));
      return [];
    }
  };
  const before = faults.length;
  const names = statsOf(path)?.isDirectory() ? attempt(path, () => filesBelow(path, bounds)) : [path];
  const files = names.flatMap((file) => attempt(file, () => [{ file, bytes: readBytes(file) }]));
  if (files.length === 0 && faults.length === before) faults.push(holdsNone(path));
  return files;
}

function addAll(path: string, files: readonly CrdFile[], crds: CrdSet): Unchecked[] {
  const faults: Unchecked[] = [];
  let found = 0;
  for (const document of documentsOf(files)) {
    if (
      document.status === 'other' ||
      (document.status === 'manifest' && document.type.kind !== CRD_TYPE.kind)
    )
      continue;
    found++;
    try {
      if (document.status !== 'manifest') {
        faults.push(unchecked(document.place, 'unreadable', document.reason));
        continue;
      }
      const defect = isCrd(document) ? crds.add(document) : `its apiVersion must be ${CRD_TYPE.group}/v1`;
      if (defect !== undefined) faults.push(unchecked(document.place, 'unreadable', `broken CRD: ${defect}`));
    } catch (error) {
      faults.push(failureOf(document.place, error));
    }
  }
  return found === 0 && files.length > 0 ? [holdsNone(path)] : faults;
}

function* documentsOf(files: readonly CrdFile[]): Generator<Document> {
  for (const { file, bytes } of files) {
    try {
      yield* readDocuments(decode(bytes), { file });
    } catch (error) {
      yield { status: 'unreadable', reason: causeOf(error), place: { file } };
    }
  }
}

function holdsNone(file: string): Unchecked {
  return unchecked({ file }, 'unreadable', 'given with --crds, but holds no CRD');
}
