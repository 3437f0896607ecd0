// One object given twice. Helm fails on that only when it creates objects itself; otherwise the first is lost.
import { releaseDocuments } from '../helm/release-documents.js';
import type { Release } from '../helm/release.js';
import { groupKindOf, isInCrdsFolder } from '../manifest/manifest.js';
import { memoise } from '../manifest/memoise.js';
import { usesServerSideApply } from './origin.js';
import type { Rule } from './rule.js';

export const duplicateObject: Rule = {
  id: 'duplicate-object',
  level: 'error',
  summary: 'Two objects of one kind and name',
  onSet({ origin, namespace: fallback, objects, reportOn }) {
    // Only a record tells how Helm applies.
    const isCreate =
      origin.type === 'release' &&
      origin.installer?.manager !== undefined &&
      origin.operation === 'install' &&
      !usesServerSideApply(origin);
    // The manifests are gone by now. Few releases have a duplicate, so they are read again for one.
    const contents = memoise((release: Release) =>
      [...releaseDocuments(release)].flatMap((document) =>
        document.status === 'manifest' ? JSON.stringify(document.object) : [],
      ),
    );
    const firsts = new Map<string, number>();
    for (const [index, object] of objects.entries()) {
      const { type, place, name, namespace = fallback, isNamespaced, hookEvents } = object;
      // Helm applies hooks and crds/ apart from the rest. Separate files are often alternatives.
      if (name === undefined || hookEvents !== undefined || isInCrdsFolder(place.template)) continue;
      const key = JSON.stringify([
        place.file,
        groupKindOf(type),
        isNamespaced === false ? '' : namespace,
        name,
      ]);
      const first = firsts.get(key);
      if (first === undefined) {
        firsts.set(key, index);
        continue;
      }
      const isSame = isCreate && contents(origin.release)[first] === contents(origin.release)[index];
      reportOn(object)({
        path: ['metadata', 'name'],
        fault: { type: 'repeated-object', first: objects[first]?.place ?? place, isSame },
        fate: isCreate ? 'unappliable' : 'tolerated',
      });
    }
  },
};
