// An object in a namespace that the release does not make. `confirm` drops the finding if the cluster has it.
import { isInCrdsFolder } from '../manifest/manifest.js';
import { installerOf, operationOf } from './origin.js';
import type { ObjectSummary, Rule } from './rule.js';

/** The API server makes these, and lets nobody delete them. */
const ALWAYS_THERE = new Set<string | undefined>(['default', 'kube-system', 'kube-public']);

export const missingNamespace: Rule = {
  id: 'missing-namespace',
  level: 'error',
  summary: 'An object in a namespace that neither exists nor is in the release',
  onSet({ origin, namespace: own, objects, reportOn }) {
    if (installerOf(origin) === undefined) return;
    const makers = objects.filter(mayMakeNamespace);
    const made = new Set(makers.map(({ name }) => name));
    const madeEarly = new Set(
      makers
        .filter(({ hookEvents, place }) => hookEvents ?? isInCrdsFolder(place.template))
        .map(({ name }) => name),
    );
    for (const object of objects) {
      const { namespace = own, isNamespaced, hookEvents } = object;
      const runsFirst = hookEvents?.includes(`pre-${operationOf(origin) ?? ''}`) ?? false;
      if (
        !isNamespaced ||
        namespace === own ||
        ALWAYS_THERE.has(namespace) ||
        (runsFirst ? madeEarly : made).has(namespace)
      )
        continue;
      // By the time of a later hook, what the release runs may have made it.
      const fate = hookEvents === undefined || runsFirst ? 'unappliable' : 'tolerated';
      reportOn(object)({ path: ['metadata', 'namespace'], fault: { type: 'no-namespace' }, fate });
    }
  },
};

// OpenShift's projects and hierarchical namespaces become namespaces of the same name.
function mayMakeNamespace({ type }: ObjectSummary): boolean {
  return /Namespace|^Project/i.test(type.kind);
}
