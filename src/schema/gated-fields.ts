// The fields that a schema lists, and that the API server drops while their feature gate is off.
import type { Json } from '../manifest/json.js';

export interface GatedField {
  field: string;
  gate: string;
  /** A value that loses nothing: the cluster does the same without the field, or keeps this one. */
  harmless?: Json;
  /** Only objects of this kind lose it. A template inside another kind keeps it. */
  kind?: string;
  /** Only the entries of a list of this name lose it. */
  list?: string;
  /** The first minor version that drops it. Earlier ones keep it, whatever the gate. */
  since?: number;
  /** Without it the map that holds it may be invalid. */
  essential?: boolean;
  /** The map that holds the field goes with it. */
  takesParent?: boolean;
  /** The map that holds the field goes with it if nothing else is left there. */
  takesEmptyParent?: boolean;
}

const CORE = 'io.k8s.api.core.v1';
const CRD = 'io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1';
const RESOURCE = 'io.k8s.api.resource.v1';

const MATCH_CONDITIONS = [{ field: 'matchConditions', gate: 'AdmissionWebhookMatchConditions' }];
const USER = [{ field: 'user', gate: 'AtomicWriteVolumeUserFields' }];
const DEFAULT_USER = [{ field: 'defaultUser', gate: 'AtomicWriteVolumeUserFields' }];
const DEVICE_REQUEST = [
  { field: 'capacity', gate: 'DRAConsumableCapacity' },
  { field: 'derivedAttributes', gate: 'DRADerivedAttributes' },
];

/** By OpenAPI component. Status, and kinds that only controllers write, are left out. */
export const GATED_FIELDS: Readonly<Record<string, readonly GatedField[]>> = {
  [`${CORE}.PodSpec`]: [
    { field: 'evictionResponders', gate: 'EvictionRequestAPI' },
    { field: 'hostnameOverride', gate: 'HostnameOverride' },
    { field: 'hostUsers', gate: 'UserNamespacesSupport', harmless: true },
    { field: 'resourceClaims', gate: 'DynamicResourceAllocation' },
    { field: 'resources', gate: 'PodLevelResources' },
    { field: 'schedulingGates', gate: 'PodSchedulingReadiness' },
    { field: 'schedulingGroup', gate: 'GenericWorkload' },
    { field: 'workloadRef', gate: 'GenericWorkload' },
  ],
  [`${CORE}.PodSecurityContext`]: [
    { field: 'appArmorProfile', gate: 'AppArmorFields' },
    { field: 'seLinuxChangePolicy', gate: 'SELinuxChangePolicy' },
    { field: 'supplementalGroupsPolicy', gate: 'SupplementalGroupsPolicy', harmless: 'Merge' },
  ],
  [`${CORE}.PodAffinityTerm`]: [
    { field: 'matchLabelKeys', gate: 'MatchLabelKeysInPodAffinity' },
    { field: 'mismatchLabelKeys', gate: 'MatchLabelKeysInPodAffinity' },
  ],
  [`${CORE}.TopologySpreadConstraint`]: [
    { field: 'matchLabelKeys', gate: 'MatchLabelKeysInPodTopologySpread' },
    { field: 'minDomains', gate: 'MinDomainsInPodTopologySpread', harmless: 1 },
    { field: 'nodeAffinityPolicy', gate: 'NodeInclusionPolicyInPodTopologySpread', harmless: 'Honor' },
    { field: 'nodeTaintsPolicy', gate: 'NodeInclusionPolicyInPodTopologySpread', harmless: 'Ignore' },
  ],

  [`${CORE}.Container`]: [
    { field: 'resizePolicy', gate: 'InPlacePodVerticalScaling' },
    { field: 'restartPolicy', gate: 'SidecarContainers', list: 'initContainers' },
    { field: 'restartPolicy', gate: 'ContainerRestartRules', list: 'containers' },
    { field: 'restartPolicy', gate: 'ContainerRestartRules', list: 'initContainers', harmless: 'Always' },
    { field: 'restartPolicyRules', gate: 'ContainerRestartRules' },
  ],
  [`${CORE}.EnvVarSource`]: [{ field: 'fileKeyRef', gate: 'EnvFiles', essential: true }],
  [`${CORE}.GRPCAction`]: [{ field: 'mode', gate: 'GRPCContainerProbeTLS', harmless: 'Plaintext' }],
  [`${CORE}.HTTPGetAction`]: [{ field: 'protocol', gate: 'H2CContainerProbe', harmless: 'HTTP1' }],
  [`${CORE}.Lifecycle`]: [{ field: 'stopSignal', gate: 'ContainerStopSignals', takesEmptyParent: true }],
  [`${CORE}.LifecycleHandler`]: [{ field: 'sleep', gate: 'PodLifecycleSleepAction', essential: true }],
  [`${CORE}.ResourceRequirements`]: [{ field: 'claims', gate: 'DynamicResourceAllocation' }],
  [`${CORE}.SecurityContext`]: [
    { field: 'appArmorProfile', gate: 'AppArmorFields' },
    { field: 'procMount', gate: 'ProcMountType', harmless: 'Default' },
  ],
  [`${CORE}.VolumeMount`]: [
    { field: 'bindMountOptions', gate: 'VolumeBindMountOptions' },
    { field: 'recursiveReadOnly', gate: 'RecursiveReadOnlyMounts', harmless: 'Disabled' },
  ],

  [`${CORE}.Volume`]: [{ field: 'image', gate: 'ImageVolume', takesParent: true }],
  [`${CORE}.VolumeProjection`]: [
    { field: 'clusterTrustBundle', gate: 'ClusterTrustBundleProjection' },
    { field: 'podCertificate', gate: 'PodCertificateRequest' },
  ],
  [`${CORE}.EmptyDirVolumeSource`]: [{ field: 'mode', gate: 'EmptyDirVolumeMode', harmless: 0o777 }],
  [`${CORE}.ConfigMapVolumeSource`]: DEFAULT_USER,
  [`${CORE}.DownwardAPIVolumeSource`]: DEFAULT_USER,
  [`${CORE}.ProjectedVolumeSource`]: DEFAULT_USER,
  [`${CORE}.SecretVolumeSource`]: DEFAULT_USER,
  [`${CORE}.ClusterTrustBundleProjection`]: USER,
  [`${CORE}.DownwardAPIVolumeFile`]: USER,
  [`${CORE}.KeyToPath`]: USER,
  [`${CORE}.PodCertificateProjection`]: USER,
  [`${CORE}.ServiceAccountTokenProjection`]: USER,

  [`${CORE}.PersistentVolumeClaimSpec`]: [
    { field: 'dataSourceRef', gate: 'AnyVolumeDataSource', kind: 'PersistentVolumeClaim' },
    { field: 'volumeAttributesClassName', gate: 'VolumeAttributesClass', kind: 'PersistentVolumeClaim' },
  ],
  [`${CORE}.TypedObjectReference`]: [
    {
      field: 'namespace',
      gate: 'CrossNamespaceVolumeDataSource',
      kind: 'PersistentVolumeClaim',
      takesParent: true,
    },
  ],
  [`${CORE}.PersistentVolumeSpec`]: [
    {
      field: 'volumeAttributesClassName',
      gate: 'VolumeAttributesClass',
      kind: 'PersistentVolume',
      since: 31,
    },
  ],
  'io.k8s.api.storage.v1.CSIDriverSpec': [
    { field: 'nodeAllocatableUpdatePeriodSeconds', gate: 'MutableCSINodeAllocatableCount' },
    { field: 'preventPodSchedulingIfMissing', gate: 'VolumeLimitScaling', harmless: false },
    { field: 'seLinuxMount', gate: 'SELinuxMountReadWriteOncePod', harmless: false },
    { field: 'serviceAccountTokenInSecrets', gate: 'CSIServiceAccountTokenSecrets', harmless: false },
  ],

  'io.k8s.api.apps.v1.StatefulSetSpec': [
    { field: 'ordinals', gate: 'StatefulSetStartOrdinal', harmless: { start: 0 } },
    {
      field: 'persistentVolumeClaimRetentionPolicy',
      gate: 'StatefulSetAutoDeletePVC',
      harmless: { whenDeleted: 'Retain', whenScaled: 'Retain' },
    },
  ],
  'io.k8s.api.apps.v1.RollingUpdateStatefulSetStrategy': [
    { field: 'maxUnavailable', gate: 'MaxUnavailableStatefulSet', harmless: 1 },
  ],
  'io.k8s.api.batch.v1.JobSpec': [
    { field: 'backoffLimitPerIndex', gate: 'JobBackoffLimitPerIndex', kind: 'Job' },
    { field: 'managedBy', gate: 'JobManagedBy', kind: 'Job', harmless: 'kubernetes.io/job-controller' },
    { field: 'maxFailedIndexes', gate: 'JobBackoffLimitPerIndex', kind: 'Job' },
    { field: 'podFailurePolicy', gate: 'JobPodFailurePolicy', kind: 'Job' },
    {
      field: 'podReplacementPolicy',
      gate: 'JobPodReplacementPolicy',
      kind: 'Job',
      harmless: 'TerminatingOrFailed',
    },
    { field: 'scheduling', gate: 'WorkloadWithJob', kind: 'Job' },
    { field: 'successPolicy', gate: 'JobSuccessPolicy', kind: 'Job' },
  ],
  'io.k8s.api.autoscaling.v2.HPAScalingRules': [{ field: 'tolerance', gate: 'HPAConfigurableTolerance' }],
  'io.k8s.api.autoscaling.v2.MetricSpec': [
    { field: 'containerResource', gate: 'HPAContainerMetrics', essential: true },
  ],
  'io.k8s.api.policy.v1.PodDisruptionBudgetSpec': [
    {
      field: 'unhealthyPodEvictionPolicy',
      gate: 'PDBUnhealthyPodEvictionPolicy',
      harmless: 'IfHealthyBudget',
    },
  ],

  [`${CORE}.ServiceSpec`]: [{ field: 'trafficDistribution', gate: 'ServiceTrafficDistribution' }],
  'io.k8s.api.discovery.v1.Endpoint': [{ field: 'hints', gate: 'TopologyAwareHints' }],
  'io.k8s.api.discovery.v1.EndpointHints': [{ field: 'forNodes', gate: 'PreferSameTrafficDistribution' }],

  [`${RESOURCE}.DeviceClassSpec`]: [{ field: 'extendedResourceName', gate: 'DRAExtendedResource' }],
  [`${RESOURCE}.DeviceRequest`]: [{ field: 'firstAvailable', gate: 'DRAPrioritizedList', essential: true }],
  [`${RESOURCE}.DeviceSubRequest`]: DEVICE_REQUEST,
  [`${RESOURCE}.ExactDeviceRequest`]: [
    ...DEVICE_REQUEST,
    { field: 'adminAccess', gate: 'DRAAdminAccess', harmless: false },
  ],

  [`${CORE}.NodeSpec`]: [
    { field: 'podPreemptionPolicy', gate: 'InPlacePodVerticalScalingSchedulerPreemption' },
  ],
  'io.k8s.api.coordination.v1.LeaseSpec': [
    { field: 'preferredHolder', gate: 'CoordinatedLeaderElection' },
    { field: 'strategy', gate: 'CoordinatedLeaderElection' },
  ],
  'io.k8s.api.admissionregistration.v1.MutatingWebhook': MATCH_CONDITIONS,
  'io.k8s.api.admissionregistration.v1.ValidatingWebhook': MATCH_CONDITIONS,
  [`${CRD}.CustomResourceDefinitionVersion`]: [
    { field: 'selectableFields', gate: 'CustomResourceFieldSelectors' },
  ],
  [`${CRD}.ValidationRule`]: [{ field: 'optionalOldSelf', gate: 'CRDValidationRatcheting', harmless: false }],
};

/** Values that an enum lists and that the server refuses while their gate is off, by OpenAPI component. */
export const GATED_VALUES: Readonly<Record<string, { field: string; values: string[]; gate: string }>> = {
  [`${CORE}.Toleration`]: {
    field: 'operator',
    values: ['Gt', 'Lt'],
    gate: 'TaintTolerationComparisonOperators',
  },
  'io.k8s.api.apps.v1.StatefulSetUpdateStrategy': {
    field: 'type',
    values: ['Recreate'],
    gate: 'StatefulSetRecreateStrategy',
  },
};

/** It refuses the IP addresses and ranges that programs read in different ways. It is on by default from 1.36. */
export const STRICT_ADDRESSES = { gate: 'StrictIPCIDRValidation', since: 36 };
