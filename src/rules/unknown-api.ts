// An apiVersion and kind that no cluster serves. One that may exist is unchecked, not an error.
import { apiVersionOf, type TypeName } from '../manifest/manifest.js';
import { looksBuiltin, servedVersions, type KindDefinition } from '../schema/kind.js';
import { describeRemoval } from '../schema/removed-apis.js';
import { nearestName } from './hints/nearest-name.js';
import type { Problem } from './problem.js';
import type { Rule } from './rule.js';

export const unknownApi: Rule = {
  id: 'unknown-api',
  level: 'error',
  summary: 'An apiVersion and kind that no cluster serves',
  onUnknownKind(report, { manifest, origin, builtinKinds, isNewer }) {
    const { apiVersion, type, place, object, hookEvents } = manifest;
    // Other tools' files have such names too, as a kubeconfig has `v1` and `Config`.
    if (object.metadata === undefined) return;
    if (isNewer) {
      report({ path: ['apiVersion'], fault: { type: 'newer-api' }, fate: 'undecodable' });
      return;
    }
    const removal = describeRemoval(apiVersion, type.kind);
    if (removal !== undefined) {
      // `helm template` knows no cluster, so a chart may fall back to a version that an install would not render.
      if (origin.type !== 'files' || place.template === undefined)
        report({ path: ['apiVersion'], fault: { type: 'removed-api', removal }, fate: 'undecodable' });
      return;
    }
    const problem = looksBuiltin(type.group) ? misnamed(type, builtinKinds()) : undefined;
    // Helm finds a kind that is written in lower case, and writes its record. The server then refuses it.
    const isFoundByHelm =
      origin.type === 'release' &&
      origin.installer?.engine === 'helm' &&
      origin.installer.manager !== undefined &&
      !hookEvents;
    if (problem !== undefined) report({ ...problem, fault: { type: 'unknown-api' }, fate: 'undecodable' });
    else if (
      isFoundByHelm &&
      type.kind === type.kind.toLowerCase() &&
      origin.release.info.status.startsWith('pending')
    )
      report({
        path: ['kind'],
        fault: { type: 'unknown-api' },
        fate: 'undecodable',
        hint: () => ({ type: 'advice', text: 'write it with its capitals' }),
      });
  },
};

function misnamed(
  { group, version, kind }: TypeName,
  kinds: readonly KindDefinition[],
): Pick<Problem, 'path' | 'hint'> | undefined {
  const inGroup = kinds.filter((known) => known.group === group);
  // An alpha or beta version may be switched on, or be newer than fieldgate. So may any version of another group.
  const isSettled =
    inGroup.some((known) => servedVersions(known).includes(version)) && /^v\d+$/.test(version);
  const named = inGroup.find((known) => known.kind === kind) ?? kinds.find((known) => known.kind === kind);
  const lacksGroup = group === '' && named !== undefined && named.group !== '';
  if (!isSettled && !lacksGroup) return undefined;
  if (named !== undefined) {
    const served = servedVersions(named);
    // It exists in a later Kubernetes than the one at hand.
    if (named.group === group && served.includes(version)) return undefined;
    return {
      path: ['apiVersion'],
      hint: () => ({ type: 'choose', value: apiVersionOf(named.group, served.at(-1) ?? '') }),
    };
  }
  const near = nearestName(
    kind,
    inGroup.map((known) => known.kind),
  );
  // A CRD needs a dot in its group. A group that has one may gain a kind, unless this is a slip of the keyboard.
  if (group.includes('.') && (near === undefined || near.cost > 1)) return undefined;
  return { path: ['kind'], hint: () => near && { type: 'choose', value: near.name } };
}
