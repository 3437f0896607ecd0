// One object given twice. Helm fails on that only when it creates objects itself; otherwise the first is lost.
import { groupKindOf, isInCrdsFolder } from '../manifest/manifest.js';
import { usesServerSideApply } from './origin.js';
import type { ObjectSummary, Rule } from './rule.js';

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
    const firsts = new Map<string, ObjectSummary>();
    for (const object of objects) {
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
        firsts.set(key, object);
        continue;
      }
      reportOn(object)({
        path: ['metadata', 'name'],
        fault: { type: 'repeated-object', first: first.place },
        fate: isCreate ? 'unappliable' : 'tolerated',
      });
    }
  },
};
