// Flux and Argo CD edit the kustomization that they build, so their patches run before its own replacements.
import {
  arrayAt,
  entriesAt,
  isObject,
  stringAt,
  valueAt,
  type Json,
  type JsonObject,
} from '../../manifest/json.js';
import type { Path } from '../../manifest/path.js';
import type { Source } from '../sources.js';

/** What a deployer gives for fields of a kustomization. */
export type Edits = Readonly<Record<string, Source>>;

/** Lists in which an entry changes the one of the same name. Other lists grow. */
const NAMED_LISTS = ['images', 'replicas'];

export function hasEdits(edits: Edits): boolean {
  return Object.values(edits).some(({ value }) => isGiven(value));
}

export function edited(base: Source, edits: Edits): Source {
  const value: JsonObject = Object.fromEntries(entriesAt(base.value));
  for (const [field, { value: given }] of Object.entries(edits)) {
    if (!isGiven(given)) continue;
    if (Array.isArray(given))
      value[field] = NAMED_LISTS.includes(field)
        ? given.reduce(withNamed, arrayAt(base.value, field))
        : [...arrayAt(base.value, field), ...given];
    else
      value[field] = isObject(given)
        ? { ...Object.fromEntries(entriesAt(base.value, field)), ...given }
        : given;
  }

  const inEdit = ([field, step, ...rest]: Path): ReturnType<Source['locate']> | undefined => {
    const edit = edits[String(field)];
    if (edit === undefined || !isGiven(edit.value)) return undefined;
    if (step === undefined) return edit.locate([]);
    const own = typeof step === 'number' ? step - arrayAt(base.value, String(field)).length : step;
    return valueAt(edit.value, own) === undefined ? undefined : edit.locate([own, ...rest]);
  };
  return { value, locate: (path, isKey) => inEdit(path) ?? base.locate(path, isKey) };
}

function isGiven(value: Json | undefined): value is Json {
  return Array.isArray(value) ? value.length > 0 : Boolean(value);
}

function withNamed(list: Json[], entry: Json): Json[] {
  const index = list.findIndex((own) => stringAt(own, 'name') === stringAt(entry, 'name'));
  const own = list[index];
  if (!isObject(own) || !isObject(entry)) return [...list, entry];
  // A tag and a digest are replaced as one.
  const kept = (entry.newTag ?? entry.digest) ? { name: own.name, newName: own.newName } : own;
  return list.with(index, { ...kept, ...entry });
}
