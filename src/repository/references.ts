// The objects that Flux would read from the cluster: sources, and the ConfigMaps and Secrets of values and variables.
import { dirname } from 'node:path';
import { arrayAt, entriesAt, stringAt } from '../manifest/json.js';
import { holdsPlaceholder } from '../manifest/placeholders.js';
import type { Path } from '../manifest/path.js';
import { withUnknownDeployer, type Deployed } from './deployed.js';
import type { Source } from './sources.js';

/** Objects that are applied together. */
export interface Unit {
  objects: Deployed[];
  /** The unit that holds the object which deploys this one. */
  parent?: Unit;
  /** Gives one of its objects as it will be applied. */
  finish: (object: Deployed) => Deployed;
}

/** Finds what an object refers to. Where the repository has several that differ, it finds none. */
export type Find = (kind: string, name: string | undefined, namespace?: string) => Deployed | undefined;

export interface References {
  add: (unit: Unit) => void;
  seenFrom: (unit: Unit, referrer: Deployed) => Find;
}

export const nameOf = ({ object }: Deployed): string => stringAt(object, 'metadata', 'name') ?? '';
export const namespaceOf = ({ object }: Deployed): string | undefined =>
  stringAt(object, 'metadata', 'namespace');

/** An ArtifactGenerator is referred to by the artifacts that it makes. */
export function namesOf(deployed: Deployed): string[] {
  if (deployed.type.kind !== 'ArtifactGenerator') return [nameOf(deployed)];
  return arrayAt(deployed.object, 'spec', 'artifacts').flatMap(
    (artifact) => stringAt(artifact, 'name') ?? [],
  );
}

/** Stands for a name that holds a variable. */
const ANY_NAME = '*';

const topOf = (unit: Unit): Unit => (unit.parent === undefined ? unit : topOf(unit.parent));

/** `written` gives objects as their files have them, for what no build has shown. */
export function openReferences(written: (kind: string, name: string) => Deployed[]): References {
  const known = new Map<string, { object: Deployed; unit: Unit }[]>();
  return {
    add: (unit) => {
      for (const object of unit.objects) {
        for (const key of namesOf(object).map(
          (name) => `${object.type.kind}/${holdsPlaceholder(name) ? ANY_NAME : name}`,
        )) {
          known.getOrInsert(key, []).push({ object, unit });
        }
      }
    },
    seenFrom:
      (from, referrer) =>
      (kind, name, namespace = namespaceOf(referrer)) => {
        if (name === undefined) return undefined;
        const fits = (object: Deployed): boolean =>
          namespace === undefined ||
          (namespaceOf(object) ?? namespace) === namespace ||
          holdsPlaceholder(namespaceOf(object));
        const built = [name, ANY_NAME]
          .flatMap((key) => known.get(`${kind}/${key}`) ?? [])
          .map(({ object, unit }) => ({ object: unit.finish(object), unit }))
          .filter(({ object }) => namesOf(object).includes(name) && fits(object));
        // A repository of several clusters has one for each.
        const nearest = [
          built.filter(({ unit }) => unit === from),
          built.filter(({ unit }) => topOf(unit) === topOf(from)),
          built,
        ]
          .find((found) => found.length > 0)
          ?.map(({ object }) => object);
        const all = nearest ?? written(kind, name).map(withUnknownDeployer).filter(fits);
        const beside = all.filter(({ file }) => dirname(file) === dirname(referrer.file));
        const candidates = beside.length > 0 ? beside : all;
        const contents = new Set(
          candidates.map(({ object: { spec, data, stringData } }) =>
            JSON.stringify([spec, data, stringData]),
          ),
        );
        return contents.size === 1 ? candidates[0] : undefined;
      },
  };
}

/** The entries of a ConfigMap or Secret as text. What SOPS encrypted stays as it is. */
export function dataOf({ object, type, locate }: Deployed): Map<string, Source & { value: string }> {
  const entries = ['data', 'stringData'].flatMap((field) =>
    entriesAt(object, field).flatMap(([key, given]) => {
      if (typeof given !== 'string') return [];
      const isEncoded = type.kind === 'Secret' && field === 'data' && /^[\w+/=\s]*$/.test(given);
      const value = isEncoded ? Buffer.from(given, 'base64').toString() : given;
      return [[key, { value, locate: (path: Path) => locate([field, key, ...path]) }] as const];
    }),
  );
  return new Map(entries);
}
