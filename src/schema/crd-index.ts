import { readDocuments, splitDocuments } from '../manifest/documents.js';
import { groupKindOf, type Document, type TypeName } from '../manifest/manifest.js';
import { memoise } from '../manifest/memoise.js';
import { crdSet } from './crd-set.js';
import { BrokenCrdError, CRD_TYPE, isCrd } from './crd.js';
import type { KindDefinition } from './kind.js';

const PLAIN_GROUP = /\n {2,4}group: ["']?[a-z0-9.-]+["']?\n/;
const PLAIN_KIND = /\n( {2,4})names:\n(\1 .*\n)*?\1 +kind: ["']?\w+["']?\n/;

/** May throw a BrokenCrdError. */
export type FindCrd = (type: TypeName) => KindDefinition | undefined;

/** Asks each in turn. */
export function firstOf(...finders: readonly FindCrd[]): FindCrd {
  return (type) =>
    finders.reduce<KindDefinition | undefined>((found, find) => found ?? find(type), undefined);
}

/**
 * Finds CRDs in texts, of which the first counts. CRDs are most of what there is to parse and few are needed, so
 * nothing is read before a kind is asked for, and no document is parsed that plainly defines another kind.
 */
export function crdIndex(read: () => readonly (Buffer | string)[]): FindCrd {
  let texts: readonly (Buffer | string)[] | undefined;
  let obscure: FindCrd | undefined;
  const all = (): readonly (Buffer | string)[] => (texts ??= read());
  const ofGroup = memoise((group: string) => all().filter((text) => text.includes(group)));
  const partsOf = memoise((text: Buffer | string) =>
    text.includes(CRD_TYPE.kind) ? crdTexts(text.toString()) : [],
  );
  const parse = memoise((part: string) => findAmong([...readDocuments(part)]));

  return memoise((type: TypeName) => {
    if (!/^[\w-]+$/.test(type.kind) || !type.group.includes('.')) return undefined;
    const names = new RegExp(`kind["']?:\\s*["']?${type.kind}\\b`);
    for (const text of ofGroup(type.group)) {
      if (!text.includes(type.kind)) continue;
      for (const part of partsOf(text)) {
        const found = part.includes(type.group) && names.test(part) ? parse(part)(type) : undefined;
        if (found !== undefined) return found;
      }
    }
    // An anchor, a tag or an escape hides a name from the search above.
    obscure ??= findAmong(
      all()
        .flatMap(partsOf)
        .filter((part) => !PLAIN_GROUP.test(part) || !PLAIN_KIND.test(part))
        .toReversed()
        .flatMap((part) => [...readDocuments(part)].filter(({ status }) => status === 'manifest')),
    );
    return obscure(type);
  }, groupKindOf);
}

/** Among documents that are parsed already. */
export function findAmong(documents: readonly Document[]): FindCrd {
  const crds = crdSet();
  let reason: string | undefined;
  for (const document of documents) {
    if (document.status !== 'manifest') reason = document.status === 'other' ? reason : document.reason;
    else if (isCrd(document)) crds.add(document);
  }
  return (type) => {
    const found = crds.find(type);
    if (found === undefined && reason !== undefined) throw new BrokenCrdError(`its CRD is broken: ${reason}`);
    return found;
  };
}

/** The documents that may be CRDs, the last first. `kubectl get crds --output yaml` prints them as one list. */
function crdTexts(text: string): string[] {
  return [...splitDocuments(text)]
    .flatMap(({ text: document }) => {
      const end = document.startsWith('apiVersion: v1\nitems:\n- ')
        ? document.lastIndexOf('\nkind: List\n')
        : -1;
      return end < 0
        ? [document]
        : document
            .slice(0, end)
            .split('\n- ')
            .slice(1)
            .map((item) => `  ${item}\n`);
    })
    .filter((part) => part.includes(CRD_TYPE.kind))
    .reverse();
}
