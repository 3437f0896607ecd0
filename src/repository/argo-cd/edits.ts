// An Application's `kustomize` options, as the edits that Argo CD makes to the kustomization.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { arrayAt, entriesAt, stringAt, stringsAt, valueAt, type Json } from '../../manifest/json.js';
import type { Edits } from '../kustomize/edits.js';
import type { Kustomization } from '../kustomize/kustomization.js';
import { sourceAt, type Source } from '../sources.js';
import { withVariables } from './sources.js';

export function editsOf(options: Source, { folder }: Kustomization): Edits {
  const isOn = (field: string): boolean => valueAt(options.value, field) === true;
  const given = (field: string, value: Json): Source => ({ ...sourceAt(options, field), value });
  const pairs = Object.fromEntries(
    entriesAt(options.value, 'commonLabels').map(([key, value]) => [
      key,
      withVariables(stringAt(value) ?? ''),
    ]),
  );
  const labels = {
    pairs,
    includeSelectors: !isOn('labelWithoutSelector'),
    includeTemplates: isOn('labelIncludeTemplates'),
  };
  const capabilities = entriesAt(options.value).filter(
    ([key]) => key === 'kubeVersion' || key === 'apiVersions',
  );
  const asGiven = ['namespace', 'namePrefix', 'nameSuffix', 'commonAnnotations', 'patches'];
  return {
    ...Object.fromEntries(asGiven.map((field) => [field, sourceAt(options, field)])),
    components: given(
      'components',
      stringsAt(options.value, 'components').filter(
        (name) => !isOn('ignoreMissingComponents') || existsSync(join(folder, name)),
      ),
    ),
    images: given('images', stringsAt(options.value, 'images').map(withVariables).map(toImage)),
    replicas: given(
      'replicas',
      arrayAt(options.value, 'replicas').map((entry) => ({
        name: valueAt(entry, 'name'),
        count: Number(valueAt(entry, 'count')),
      })),
    ),
    helmGlobals: { ...options, value: capabilities.length === 0 ? null : Object.fromEntries(capabilities) },
    labels: {
      value: Object.keys(pairs).length === 0 ? [] : [labels],
      locate: (path) => options.locate(['commonLabels', ...path.slice(2)]),
    },
  };
}

/** From `[name=]image[:tag][@digest]`. */
function toImage(text: string): Json {
  const [, name, image, newTag, digest] = /^(?:([^=]*)=)?(.*?)(?::([^:/@]*))?(?:@(.*))?$/s.exec(text) ?? [];
  const entry = { name: name ?? image, newName: name && image, newTag, digest };
  return Object.fromEntries(Object.entries(entry).filter(([, value]) => value));
}
