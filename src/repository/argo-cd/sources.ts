// The sources of an Application, with what the repository overrides of them.
import { isObject, stringAt, valueAt } from '../../manifest/json.js';
import { mergeValues } from '../../templates/value-tree.js';
import { enter } from '../bounds.js';
import { sourceOf, type Deployed } from '../deployed.js';
import type { Layout } from '../layout.js';
import { nameOf, namespaceOf } from '../references.js';
import { itemsOf, orNone, readSources, sourceAt, type Source } from '../sources.js';

/** What an override cannot change. */
const FIXED = ['repoURL', 'path', 'chart', 'targetRevision'];

/** Throws a GapError. */
export function sourcesOf(application: Deployed, layout: Layout): Source[] {
  const spec = sourceAt(sourceOf(application), 'spec');
  const choices = [
    [sourceAt(spec, 'sourceHydrator', 'drySource')],
    itemsOf(spec, 'sources'),
    [sourceAt(spec, 'source')],
  ];
  const sources = choices.find((choice) => choice.some(({ value }) => isObject(value))) ?? [];
  return sources.map((source) => overridesOf(source, application, layout).reduce(overridden, source));
}

export function pathIn(
  source: Source,
  path: string | undefined,
  application: Deployed,
  layout: Layout,
): string | undefined {
  if (path === undefined || valueAt(source.value, 'plugin') !== undefined) return undefined;
  return layout.pathIn(layout.isOwnUrl(stringAt(source.value, 'repoURL')), path, application.file);
}

export function folderOf(source: Source, application: Deployed, layout: Layout): string | undefined {
  return pathIn(source, stringAt(source.value, 'path'), application, layout);
}

/** Writes the variables of Argo CD's build environment as `${NAME}`, which marks a value as unknown. */
export function withVariables(text: string): string {
  return text.replace(/\$\{?(ARGOCD_\w+|KUBE_VERSION)\}?/g, '${$1}');
}

function overridesOf(source: Source, application: Deployed, layout: Layout): Source[] {
  const folder = folderOf(source, application, layout);
  if (folder === undefined) return [];
  // Outside Argo CD's own namespace, an Application goes by its namespace too.
  const suffixes = [
    '',
    `-${nameOf(application)}`,
    `-${namespaceOf(application) ?? ''}_${nameOf(application)}`,
  ];
  return suffixes
    .flatMap((suffix) =>
      orNone(() => [
        enter(layout.root, folder, `.argocd-source${suffix}.yaml`, () => ({ file: folder })).path,
      ]),
    )
    .flatMap(readSources);
}

function overridden(source: Source, override: Source): Source {
  if (!isObject(source.value) || !isObject(override.value)) return source;
  const changes = Object.fromEntries(Object.entries(override.value).filter(([key]) => !FIXED.includes(key)));
  return {
    value: mergeValues(source.value, changes),
    locate: (path, isKey) =>
      (path.length > 0 && valueAt(changes, ...path) !== undefined ? override : source).locate(path, isKey),
  };
}
