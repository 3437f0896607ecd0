import { apiVersionOf } from '../manifest/manifest.js';
import { bundledSchemas } from '../schema/bundled.js';
import { servedVersions, type SchemaSource } from '../schema/kind.js';
import { describeRemoval } from '../schema/removed-apis.js';

/** A cluster's schemas as they will be on another Kubernetes version, without the APIs and fields that it removes. */
export function upgradedSchemas(current: SchemaSource, kubeVersion: string): SchemaSource {
  const upgraded = bundledSchemas(kubeVersion);
  return {
    lookup: async (type) => {
      const kind = await upgraded.lookup(type);
      if (kind !== undefined && servedVersions(kind).includes(type.version)) return kind;
      // What else the bundle lacks is a custom kind, or an API that is off by default.
      const isRemoved = describeRemoval(apiVersionOf(type.group, type.version), type.kind) !== undefined;
      return isRemoved ? kind : current.lookup(type);
    },
  };
}
