// What Flux does to each object after kustomize: it decrypts, fills in variables, and adds common metadata.
import { arrayAt, entriesAt, isObject, stringAt, valueAt, type JsonObject } from '../../manifest/json.js';
import { toManifest, type Manifest } from '../../manifest/manifest.js';
import { holdsPlaceholder, substitute, withoutSops } from '../../manifest/placeholders.js';
import type { Noted } from '../../pipeline/read.js';
import { sourceOf, withUnknownDeployer, type Deployed, type Finish } from '../deployed.js';
import { dataOf, type Find } from '../references.js';
import { sourceAt, type Source } from '../sources.js';
import { follow } from './artifacts.js';

/** `isWhole` says that no patch which is not at hand can give the owner more variables. */
export function postBuildOf(owner: Deployed, find: Find, isWhole: boolean): Finish {
  const { values, isComplete } = variablesOf(owner, find);
  const isAlways = stringAt(owner.object, 'spec', 'postBuild', 'substituteStrategy') === 'Always';
  const common = sourceAt(sourceOf(owner), 'spec', 'commonMetadata');
  const fill: Finish = (deployed) => {
    const decrypted = withoutSops(deployed.object);
    if (values.size === 0 && isComplete && !isAlways)
      return isWhole ? { ...deployed, object: decrypted } : withUnknownDeployer(deployed);
    const { object, isUnresolved, undefinedAt } = substitute(decrypted, values);
    const { apiVersion, type } = toManifest(object) ?? deployed;
    return {
      ...deployed,
      object,
      apiVersion,
      type,
      variables: isUnresolved ? 'unresolved' : undefined,
      undefinedAt: isComplete && isWhole ? undefinedAt : undefined,
    };
  };
  return (deployed) => withCommonMetadata(fill(deployed), common);
}

export function undefinedVariablesIn({
  undefinedAt = [],
}: Manifest & Pick<Deployed, 'undefinedAt'>): Noted[] {
  return undefinedAt.map((path) => ({
    rule: 'undefined-variable',
    path,
    fault: { type: 'undefined-variable' },
    fate: 'dropped',
  }));
}

export function variablesOf(
  owner: Deployed,
  find: Find,
): { values: Map<string, string>; isComplete: boolean } {
  const postBuild = valueAt(owner.object, 'spec', 'postBuild');
  const holders = arrayAt(postBuild, 'substituteFrom').map((reference) => follow(reference, find));
  const referred = holders.flatMap((holder) =>
    holder === undefined ? [] : [...dataOf(holder)].map(([name, { value }]) => [name, value] as const),
  );
  const given = entriesAt(postBuild, 'substitute').map(
    ([name, value]) => [name, typeof value === 'string' ? value : JSON.stringify(value ?? '')] as const,
  );
  return {
    values: new Map([...referred, ...given].map(([name, value]) => [name, value.replaceAll('\n', '')])),
    // A holder with no data is one that a controller fills.
    isComplete: holders.every((holder) => holder !== undefined && dataOf(holder).size > 0),
  };
}

/** `common` is the `commonMetadata` of a Kustomization or HelmRelease. */
export function withCommonMetadata(deployed: Deployed, common: Source): Deployed {
  const { object, locate } = deployed;
  if (!isObject(common.value) || !isObject(object.metadata)) return deployed;
  const metadata: JsonObject = { ...object.metadata };
  for (const field of ['labels', 'annotations']) {
    const added = entriesAt(common.value, field);
    if (added.length > 0) metadata[field] = Object.fromEntries([...entriesAt(metadata, field), ...added]);
  }
  return {
    ...deployed,
    object: { ...object, metadata },
    variables: deployed.variables ?? (holdsPlaceholder(common.value) ? 'possible' : undefined),
    locate: (path, isKey) =>
      path[0] === 'metadata' && path.length === 3 && valueAt(common.value, ...path.slice(1)) !== undefined
        ? common.locate(path.slice(1))
        : locate(path, isKey),
  };
}
