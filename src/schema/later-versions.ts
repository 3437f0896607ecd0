// What each Kubernetes after the default one changes in the APIs that it serves by default, as read in its source.
// Delete a version's entry once `npm run schemas` has written its bundle from a running server.
import type { CompactSchema } from './compact.js';
import type { Gates } from './kind.js';
import { OBJECT_META } from './schema.js';
import { TYPES } from './types.js';

type FieldSchemas = Record<string, CompactSchema>;

export interface LaterVersion {
  version: string;
  /** The defaults that are new or changed. */
  gates: Gates;
  /** By OpenAPI component. Null removes a field. */
  fields: Record<string, Record<string, CompactSchema | null>>;
  /** What enums gain, by component and field. */
  values: Record<string, Record<string, string[]>>;
  /** All are served as `v1`. One that has a status has the subresource too. */
  kinds: { group: string; kind: string; plural: string; namespaced?: boolean; schema: CompactSchema }[];
}

const CORE = 'io.k8s.api.core.v1';
const ADMISSION = 'io.k8s.api.admissionregistration.v1';
const CRD = 'io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1';
const RESOURCE = 'io.k8s.api.resource.v1';
const CSI_DRIVER = 'io.k8s.api.storage.v1.CSIDriverSpec';

const string: CompactSchema = { types: TYPES.string };
const boolean: CompactSchema = { types: TYPES.boolean };
const int32: CompactSchema = { types: TYPES.integer, constraints: { format: 'int32' } };
const int64: CompactSchema = { types: TYPES.integer, constraints: { format: 'int64' } };
/** For what only controllers write, such as a status. */
const anything: CompactSchema = { keepsUnknown: true };

const oneOf = (...options: string[]): CompactSchema => ({ ...string, constraints: { enum: options } });
const mapOf = (values: CompactSchema): CompactSchema => ({ types: TYPES.object, values });
const listOf = (items: CompactSchema, listKeys?: string[]): CompactSchema => ({
  types: TYPES.array,
  items,
  listKeys,
});
const object = (fields: FieldSchemas, ...required: string[]): CompactSchema => ({
  types: TYPES.object,
  properties: Object.entries(fields),
  required,
});
const resource = (fields: FieldSchemas, ...required: string[]): CompactSchema =>
  object({ apiVersion: string, kind: string, metadata: { ref: OBJECT_META }, ...fields }, ...required);
const ofAdmission = (name: string): CompactSchema => ({ ref: `${ADMISSION}.${name}` });

const V1_35: LaterVersion = {
  version: '1.35',
  gates: {
    ContainerRestartRules: true,
    CSIServiceAccountTokenSecrets: true,
    EnvFiles: true,
    GenericWorkload: false,
    HostnameOverride: true,
    HPAConfigurableTolerance: true,
    ImageVolume: true,
    MutableCSINodeAllocatableCount: true,
    TaintTolerationComparisonOperators: false,
    VolumeLimitScaling: false,
  },
  fields: {
    [`${CORE}.PodSpec`]: {
      workloadRef: object({ name: string, podGroup: string, podGroupReplicaKey: string }, 'name', 'podGroup'),
    },
    [`${CORE}.PodCertificateProjection`]: { userAnnotations: mapOf(string) },
    [CSI_DRIVER]: { serviceAccountTokenInSecrets: boolean },

    [`${CORE}.NodeStatus`]: { declaredFeatures: anything },
    [`${CORE}.PodStatus`]: { allocatedResources: anything, resources: anything },
    [`${CRD}.CustomResourceDefinitionCondition`]: { observedGeneration: int64 },
    [`${CRD}.CustomResourceDefinitionStatus`]: { observedGeneration: int64 },
  },
  values: {
    [`${CORE}.Toleration`]: { operator: ['Gt', 'Lt'] },
    [`${RESOURCE}.DeviceTaint`]: { effect: ['None'] },
    [`${RESOURCE}.DeviceToleration`]: { effect: ['None'] },
  },
  kinds: [],
};

const mutatingPolicy = object({
  failurePolicy: oneOf('Fail', 'Ignore'),
  matchConditions: listOf(ofAdmission('MatchCondition'), ['name']),
  matchConstraints: ofAdmission('MatchResources'),
  mutations: listOf(
    object(
      {
        applyConfiguration: object({ expression: string }),
        jsonPatch: object({ expression: string }),
        patchType: oneOf('ApplyConfiguration', 'JSONPatch'),
      },
      'patchType',
    ),
  ),
  paramKind: ofAdmission('ParamKind'),
  reinvocationPolicy: oneOf('IfNeeded', 'Never'),
  variables: listOf(ofAdmission('Variable')),
});

const V1_36: LaterVersion = {
  version: '1.36',
  gates: {
    DRAConsumableCapacity: true,
    DRAExtendedResource: true,
    StrictIPCIDRValidation: true,
    WorkloadWithJob: false,
  },
  fields: {
    [`${CORE}.PodSpec`]: { schedulingGroup: object({ podGroupName: string }), workloadRef: null },
    [CSI_DRIVER]: { preventPodSchedulingIfMissing: boolean },

    [`${CORE}.PodStatus`]: { nodeAllocatableResourceClaimStatuses: anything },
    [`${CORE}.ResourceHealth`]: { message: string },
    [`${CORE}.VolumeMountStatus`]: { volumeStatus: anything },
    [`${RESOURCE}.Device`]: { nodeAllocatableResourceMappings: anything },
    [`${RESOURCE}.DeviceAttribute`]: {
      bools: anything,
      ints: anything,
      strings: anything,
      versions: anything,
    },
  },
  values: {},
  kinds: [
    {
      group: 'admissionregistration.k8s.io',
      kind: 'MutatingAdmissionPolicy',
      plural: 'mutatingadmissionpolicies',
      schema: resource({ spec: mutatingPolicy }),
    },
    {
      group: 'admissionregistration.k8s.io',
      kind: 'MutatingAdmissionPolicyBinding',
      plural: 'mutatingadmissionpolicybindings',
      schema: resource({
        spec: object({
          matchResources: ofAdmission('MatchResources'),
          paramRef: ofAdmission('ParamRef'),
          policyName: string,
        }),
      }),
    },
  ],
};

const jobScheduling = object({
  disruptionMode: object({ all: object({}), single: object({}) }),
  resourceClaims: listOf(
    object({ name: string, resourceClaimName: string, resourceClaimTemplateName: string }, 'name'),
    ['name'],
  ),
  schedulingConstraints: object({ topology: listOf(object({ key: string }, 'key')) }),
  schedulingPolicy: object({ basic: object({}), gang: object({ minCount: int32 }) }),
});
const derivedAttributes = listOf(object({ expression: string, name: string }, 'name', 'expression'));

const V1_37: LaterVersion = {
  version: '1.37',
  gates: {
    AtomicWriteVolumeUserFields: false,
    ClusterTrustBundleProjection: true,
    DRADerivedAttributes: false,
    EmptyDirVolumeMode: false,
    EvictionRequestAPI: false,
    GRPCContainerProbeTLS: false,
    H2CContainerProbe: false,
    InPlacePodVerticalScalingSchedulerPreemption: false,
    MaxUnavailableStatefulSet: true,
    PodCertificateRequest: true,
    StatefulSetRecreateStrategy: false,
    VolumeBindMountOptions: false,
    VolumeLimitScaling: true,
  },
  fields: {
    [`${CORE}.PodSpec`]: {
      evictionResponders: listOf(object({ name: string, priority: int32 }, 'name', 'priority'), ['name']),
    },
    [`${CORE}.GRPCAction`]: { mode: oneOf('Plaintext', 'TLS') },
    [`${CORE}.HTTPGetAction`]: { protocol: oneOf('HTTP1', 'HTTP2') },
    [`${CORE}.VolumeMount`]: { bindMountOptions: listOf(string, []) },
    [`${CORE}.EmptyDirVolumeSource`]: { mode: int32 },
    [`${CORE}.ConfigMapVolumeSource`]: { defaultUser: int64 },
    [`${CORE}.DownwardAPIVolumeSource`]: { defaultUser: int64 },
    [`${CORE}.ProjectedVolumeSource`]: { defaultUser: int64 },
    [`${CORE}.SecretVolumeSource`]: { defaultUser: int64 },
    [`${CORE}.ClusterTrustBundleProjection`]: { user: int64 },
    [`${CORE}.DownwardAPIVolumeFile`]: { user: int64 },
    [`${CORE}.KeyToPath`]: { user: int64 },
    [`${CORE}.PodCertificateProjection`]: { user: int64 },
    [`${CORE}.ServiceAccountTokenProjection`]: { user: int64 },
    [`${CORE}.NodeSpec`]: { podPreemptionPolicy: object({ disableResizePreemption: listOf(string, []) }) },
    'io.k8s.api.batch.v1.JobSpec': { scheduling: jobScheduling },
    'io.k8s.api.authentication.v1.TokenRequestSpec': { attestations: mapOf(listOf(string)) },
    [`${RESOURCE}.DeviceSubRequest`]: { derivedAttributes },
    [`${RESOURCE}.ExactDeviceRequest`]: { derivedAttributes },

    [`${CORE}.NodeSystemInfo`]: { runningInUserNamespace: boolean },
    [`${CORE}.PersistentVolumeClaimStatus`]: { healthStatus: anything },
    [`${CORE}.PodStatus`]: { volumeHealth: anything },
    'io.k8s.api.autoscaling.v2.HorizontalPodAutoscalerCondition': { observedGeneration: int64 },
    'io.k8s.api.storage.v1.CSINode': { status: anything },
    [`${RESOURCE}.Device`]: { nodeAllocatableResourceMappings: null, nodeAllocatableResources: anything },
    [`${RESOURCE}.DeviceCounterConsumption`]: { compatibilityGroups: anything },
    [`${RESOURCE}.DeviceRequestAllocationResult`]: { skipNodeOperations: anything },
    [`${RESOURCE}.ResourceSliceSpec`]: { partitionTypeAttribute: string, skipNodeOperations: anything },
  },
  values: { 'io.k8s.api.apps.v1.StatefulSetUpdateStrategy': { type: ['Recreate'] } },
  kinds: [
    {
      group: 'certificates.k8s.io',
      kind: 'ClusterTrustBundle',
      plural: 'clustertrustbundles',
      schema: resource({ spec: object({ signerName: string, trustBundle: string }, 'trustBundle') }, 'spec'),
    },
    {
      group: 'certificates.k8s.io',
      kind: 'PodCertificateRequest',
      plural: 'podcertificaterequests',
      namespaced: true,
      schema: resource({ spec: anything, status: anything }, 'spec'),
    },
    {
      group: 'resource.k8s.io',
      kind: 'DeviceTaintRule',
      plural: 'devicetaintrules',
      schema: resource(
        {
          spec: object(
            {
              deviceSelector: object({ device: string, driver: string, pool: string }),
              taint: { ref: `${RESOURCE}.DeviceTaint` },
            },
            'taint',
          ),
          status: anything,
        },
        'spec',
      ),
    },
    {
      group: 'storagemigration.k8s.io',
      kind: 'StorageVersionMigration',
      plural: 'storageversionmigrations',
      schema: resource({
        spec: object({ resource: object({ group: string, resource: string }, 'resource') }, 'resource'),
        status: anything,
      }),
    },
  ],
};

/** The oldest first. */
export const LATER_VERSIONS: readonly LaterVersion[] = [V1_35, V1_36, V1_37];
