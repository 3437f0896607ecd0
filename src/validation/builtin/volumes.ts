// A pod's volumes and their mounts.
import { isObject, type Json, type JsonObject } from '../../manifest/json.js';
import type { Path } from '../../manifest/path.js';
import { schemaAt } from '../../schema/schema.js';
import { dnsLabel, driverName } from '../syntax/names.js';
import { nonNegativeQuantity } from '../syntax/quantity.js';
import { advice, between, oneOf, text, type Syntax } from '../syntax/syntax.js';
import { atMostOne, exactlyOne, repeats } from './choices.js';
import { volumeField } from './containers.js';
import { forEachMap, isSet, listOf, mapOf, namesIn, textOf } from './go-values.js';
import { forEachContainer } from './pods.js';
import { CORE, notEmpty, pointer, required, type Area, type Broken, type Candidate } from './table.js';

const BACKSTEP = /(^|\/)\.\.(\/|$)/;

export const noBackstep = text('not contain ".."', (path) => !BACKSTEP.test(path));

export const relativePath = text(
  'be a relative path without ".."',
  (path) => !path.startsWith('/') && !BACKSTEP.test(path),
);

const filePath = required(
  text(relativePath.demand, (path) => relativePath.accepts(path) && !path.startsWith('..')),
);

const fileMode: Syntax = {
  ...between(0, 0o777),
  demand: 'be a file mode between 0 and 0777, which is 511',
  cure: (mode) =>
    typeof mode === 'number' && /^[0-7]{3}$/.test(String(mode))
      ? advice('octal needs a leading 0')
      : undefined,
};

export function claimTemplateNames({ manifest: { object, type } }: Candidate): Json[] {
  if (type.kind !== 'StatefulSet') return [];
  return listOf(mapOf(object.spec).volumeClaimTemplates).map(
    (claim) => mapOf(mapOf(claim).metadata).name ?? '',
  );
}

function mountsHaveVolumes(spec: JsonObject, broken: Broken, candidate: Candidate): void {
  let volumes: Set<Json | undefined> | undefined;
  const isVolume = (name: Json | undefined): boolean => {
    if (volumes === undefined) {
      volumes = namesIn(spec.volumes);
      for (const claim of claimTemplateNames(candidate)) volumes.add(claim);
    }
    return volumes.has(name);
  };
  forEachContainer(spec, (container, list, at) => {
    for (const field of ['volumeMounts', 'volumeDevices']) {
      forEachMap(container[field], ({ name }, index) => {
        if (textOf(name) === '' || isVolume(name)) return;
        broken("a mount must name one of the pod's volumes", list, at, field, index, 'name');
      });
    }
  });
}

function mountsFitContainer(
  { volumeMounts, volumeDevices, securityContext }: JsonObject,
  broken: Broken,
): void {
  const devices = isSet(volumeDevices) ? namesIn(volumeDevices) : undefined;
  forEachMap(volumeMounts, ({ name, mountPropagation }, index) => {
    if (mountPropagation === 'Bidirectional' && mapOf(securityContext).privileged !== true) {
      broken('Bidirectional needs a privileged container', 'volumeMounts', index, 'mountPropagation');
    }
    if (devices?.has(name))
      broken('a volume may not be both a mount and a device', 'volumeMounts', index, 'name');
  });
}

function volumeMount(mount: JsonObject, broken: Broken): void {
  if (textOf(mount.subPath) !== '' && textOf(mount.subPathExpr) !== '') {
    broken('a mount may have only one of subPath and subPathExpr', 'subPathExpr');
  }
  if (mount.recursiveReadOnly !== 'Enabled' && mount.recursiveReadOnly !== 'IfPossible') return;
  if (mount.readOnly !== true || (mount.mountPropagation ?? 'None') !== 'None') {
    broken('recursiveReadOnly needs readOnly and no mountPropagation', 'recursiveReadOnly');
  }
}

/** The declared fields that hold a map, but for `others`. Kubernetes adds sources, so no table lists them. */
export function sourcesOf(
  object: JsonObject,
  candidate: Candidate,
  path: Path,
  others: readonly string[],
): string[] {
  return Object.keys(object).filter(
    (key) =>
      isObject(object[key]) &&
      !others.includes(key) &&
      schemaAt(candidate.schema, [...path, key]) !== 'dropped',
  );
}

function oneSource(volume: JsonObject, broken: Broken, candidate: Candidate, path: Path): void {
  if (Object.keys(volume).length <= 2 && volume.name !== undefined) return;
  const [, second] = sourcesOf(volume, candidate, path, []);
  if (second !== undefined) broken('a volume may have only one source', second);
}

const oneReference = exactlyOne('a file', ['fieldRef', 'resourceFieldRef']);

function downwardFile(file: JsonObject, broken: Broken, candidate: Candidate, path: Path): void {
  oneReference(file, broken, candidate, path);
  const fieldPath = textOf(mapOf(file.fieldRef).fieldPath);
  if (fieldPath !== '' && !volumeField.accepts(fieldPath)) {
    broken(`a file's fieldPath must ${volumeField.demand}`, 'fieldRef', 'fieldPath');
  }
  if (isSet(file.resourceFieldRef) && textOf(mapOf(file.resourceFieldRef).containerName) === '') {
    broken('in a volume, resourceFieldRef needs a containerName', 'resourceFieldRef', 'containerName');
  }
}

function projectedPathsDiffer({ sources }: JsonObject, broken: Broken): void {
  const isRepeat = repeats();
  forEachMap(sources, (source, at) => {
    for (const type of ['secret', 'configMap', 'downwardAPI']) {
      forEachMap(mapOf(source[type]).items, ({ path }, index) => {
        if (textOf(path) === '' || !isRepeat(path)) return;
        broken('projected files need different paths', 'sources', at, type, 'items', index, 'path');
      });
    }
  });
}

export function onlyLabelsAndAnnotations({ metadata }: JsonObject, broken: Broken): void {
  for (const field of ['name', 'generateName', 'namespace']) {
    if (textOf(mapOf(metadata)[field]) === '') continue;
    broken("this template's metadata may have only labels and annotations", 'metadata', field);
  }
}

export const volumes: Area = {
  package: CORE,
  fields: {
    Volume: { name: required(dnsLabel) },
    VolumeMount: {
      name: required(),
      mountPath: required(),
      subPath: relativePath,
      subPathExpr: relativePath,
      mountPropagation: notEmpty,
      recursiveReadOnly: pointer(oneOf('Disabled', 'IfPossible', 'Enabled')),
    },
    VolumeDevice: { name: required(), devicePath: required(noBackstep) },
    KeyToPath: { key: required(), path: filePath, mode: fileMode },
    ConfigMapVolumeSource: { name: required(), defaultMode: fileMode },
    SecretVolumeSource: { secretName: required(), defaultMode: fileMode },
    DownwardAPIVolumeSource: { defaultMode: fileMode },
    DownwardAPIVolumeFile: { path: filePath, mode: fileMode },
    ProjectedVolumeSource: { defaultMode: fileMode },
    ConfigMapProjection: { name: required() },
    SecretProjection: { name: required() },
    ServiceAccountTokenProjection: { path: required(), expirationSeconds: pointer(between(600, 2 ** 32)) },
    EmptyDirVolumeSource: { sizeLimit: nonNegativeQuantity },
    HostPathVolumeSource: { path: required(noBackstep) },
    PersistentVolumeClaimVolumeSource: { claimName: required() },
    EphemeralVolumeSource: { volumeClaimTemplate: required() },
    PersistentVolumeClaimTemplate: { spec: required() },
    CSIVolumeSource: { driver: required(driverName) },
    GitRepoVolumeSource: { repository: required(), directory: relativePath },
  },
  rules: {
    PodSpec: mountsHaveVolumes,
    Container: mountsFitContainer,
    Volume: oneSource,
    VolumeMount: volumeMount,
    DownwardAPIVolumeFile: downwardFile,
    ProjectedVolumeSource: projectedPathsDiffer,
    VolumeProjection: atMostOne('a source', ['secret', 'configMap', 'downwardAPI', 'serviceAccountToken']),
    PersistentVolumeClaimTemplate: onlyLabelsAndAnnotations,
  },
};
