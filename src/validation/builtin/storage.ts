import { isObject, type JsonObject } from '../../manifest/json.js';
import type { Path } from '../../manifest/path.js';
import { dnsLabel, dnsSubdomain, driverName, inAnyCase, qualifiedName } from '../syntax/names.js';
import { nonNegativeQuantity, positiveQuantity } from '../syntax/quantity.js';
import { absolutePath, between, matching, oneOf, text, type Syntax } from '../syntax/syntax.js';
import { noRepeats, repeats } from './choices.js';
import { forEachMap, hasItems, isSet, listOf, mapOf, textOf } from './go-values.js';
import {
  CORE,
  each,
  narrowed,
  notEmpty,
  pointer,
  required,
  type Area,
  type Broken,
  type Field,
  type Candidate,
} from './table.js';
import { noBackstep, sourcesOf } from './volumes.js';

const accessModes = required(
  each(oneOf('ReadWriteOnce', 'ReadOnlyMany', 'ReadWriteMany', 'ReadWriteOncePod')),
);
const byte = between(0, 255);
const iscsiName = matching('start with "iqn", "eui" or "naa"', /^(iqn|eui|naa)/);
const parameters: Field = { keys: text('be not empty', (key) => key !== '') };

const hasEntries: Syntax = {
  demand: 'not be empty',
  accepts: (value) => !isObject(value) || Object.keys(value).length > 0,
};

const iscsi = {
  targetPortal: required(),
  iqn: required(iscsiName),
  initiatorName: pointer(iscsiName),
  lun: byte,
};
const azureFile = { secretName: required(), shareName: required() };

function singlePodMode({ accessModes: modes }: JsonObject, broken: Broken): void {
  if (
    listOf(modes).includes('ReadWriteOncePod') &&
    listOf(modes).some((mode) => mode !== 'ReadWriteOncePod')
  ) {
    broken('ReadWriteOncePod excludes other access modes', 'accessModes');
  }
}

function claimSpec(spec: JsonObject, broken: Broken): void {
  singlePodMode(spec, broken);
  const { storage } = mapOf(mapOf(spec.resources).requests);
  if (!isSet(storage) || !positiveQuantity.accepts(storage)) {
    broken('a claim must request some storage', 'resources', 'requests', 'storage');
  }
}

function persistentVolumeSpec(spec: JsonObject, broken: Broken, candidate: Candidate, path: Path): void {
  singlePodMode(spec, broken);
  const [first, second] = sourcesOf(spec, candidate, path, ['capacity', 'claimRef', 'nodeAffinity']);
  if (first === undefined) broken('a volume needs a source, such as csi or nfs');
  if (second !== undefined) broken('a volume may have only one source', second);
  if (path.length > 1) return;
  const capacity = mapOf(spec.capacity);
  if (capacity.storage === undefined || Object.values(capacity).filter(isSet).length > 1) {
    broken('capacity must have storage, and nothing else', 'capacity');
  }
  if (isSet(spec.local) && !isSet(spec.nodeAffinity))
    broken('a local volume needs nodeAffinity', 'nodeAffinity');
}

function csiSecrets(source: JsonObject, broken: Broken): void {
  for (const use of ['controllerPublish', 'controllerExpand', 'nodePublish', 'nodeExpand']) {
    const reference = source[`${use}SecretRef`];
    const { name, namespace } = mapOf(reference);
    if (!isSet(reference) || (dnsSubdomain.accepts(textOf(name)) && dnsLabel.accepts(textOf(namespace))))
      continue;
    broken('the reference needs the name and namespace of a Secret', `${use}SecretRef`);
  }
}

function fibreChannel({ targetWWNs, wwids, lun }: JsonObject, broken: Broken): void {
  if (hasItems(targetWWNs) === hasItems(wwids)) broken('fc needs one of targetWWNs and wwids');
  else if (hasItems(targetWWNs) && !(isSet(lun) && byte.accepts(lun)))
    broken('targetWWNs needs a lun up to 255', 'lun');
}

export const persistentVolumes: Area = {
  package: CORE,
  fields: {
    PersistentVolume: { spec: required() },
    PersistentVolumeSpec: {
      accessModes,
      capacity: each(nonNegativeQuantity),
      storageClassName: dnsSubdomain,
      volumeMode: notEmpty,
      volumeAttributesClassName: pointer(dnsSubdomain),
    },
    PersistentVolumeClaim: { spec: required() },
    PersistentVolumeClaimSpec: {
      accessModes,
      storageClassName: dnsSubdomain,
      volumeMode: notEmpty,
      volumeAttributesClassName: dnsSubdomain,
    },
    TypedObjectReference: { apiGroup: dnsSubdomain, kind: required(), name: required() },
    VolumeNodeAffinity: { required: required() },
    TopologySelectorLabelRequirement: { key: required(qualifiedName), values: required(noRepeats) },
    CSIPersistentVolumeSource: { driver: required(driverName), volumeHandle: required() },
    LocalVolumeSource: { path: required(noBackstep) },
    NFSVolumeSource: { server: required(), path: required(absolutePath) },
    AWSElasticBlockStoreVolumeSource: { volumeID: required(), partition: byte },
    GCEPersistentDiskVolumeSource: { pdName: required(), partition: byte },
    AzureDiskVolumeSource: {
      diskName: required(),
      diskURI: required(),
      cachingMode: notEmpty,
      kind: notEmpty,
    },
    AzureFileVolumeSource: azureFile,
    AzureFilePersistentVolumeSource: { ...azureFile, secretNamespace: notEmpty },
    ISCSIVolumeSource: iscsi,
    ISCSIPersistentVolumeSource: iscsi,
    RBDVolumeSource: { monitors: required(), image: required() },
    CephFSVolumeSource: { monitors: required() },
    GlusterfsVolumeSource: { endpoints: required(), path: required() },
    CinderVolumeSource: { volumeID: required() },
    FlexVolumeSource: { driver: required() },
    PortworxVolumeSource: { volumeID: required() },
    VsphereVirtualDiskVolumeSource: { volumePath: required() },
  },
  rules: {
    PersistentVolumeSpec: persistentVolumeSpec,
    PersistentVolumeClaimSpec: claimSpec,
    CSIPersistentVolumeSource: csiSecrets,
    FCVolumeSource: fibreChannel,
    TypedObjectReference: ({ apiGroup, kind }, broken) => {
      if (textOf(apiGroup) !== '' || textOf(kind) === '' || kind === 'PersistentVolumeClaim') return;
      broken('a source other than a PersistentVolumeClaim needs its apiGroup', 'apiGroup');
    },
  },
};

function audiencesDiffer({ tokenRequests }: JsonObject, broken: Broken): void {
  const isRepeat = repeats();
  forEachMap(tokenRequests, ({ audience }, index) => {
    if (isRepeat(textOf(audience))) broken('each audience may have one token', 'tokenRequests', index);
  });
}

export const storageClasses: Area = {
  package: 'io.k8s.api.storage.v1',
  fields: {
    StorageClass: {
      provisioner: required(inAnyCase(qualifiedName)),
      parameters,
      reclaimPolicy: narrowed(oneOf('Delete', 'Retain')),
      volumeBindingMode: notEmpty,
      allowedTopologies: noRepeats,
    },
    VolumeAttributesClass: {
      driverName: required(inAnyCase(qualifiedName)),
      parameters: required({ ...parameters, ...hasEntries }),
    },
    CSIDriverSpec: {
      fsGroupPolicy: pointer(oneOf('ReadWriteOnceWithFSType', 'File', 'None')),
      volumeLifecycleModes: each(oneOf('Persistent', 'Ephemeral')),
    },
    TokenRequest: { expirationSeconds: pointer(between(600, 2 ** 32)) },
  },
  rules: { CSIDriverSpec: audiencesDiffer },
};
