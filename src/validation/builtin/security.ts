import type { Json, JsonObject } from '../../manifest/json.js';
import { dnsSubdomain } from '../syntax/names.js';
import { between, MAX_INT32, notBlank, oneOf, text } from '../syntax/syntax.js';
import { forEachMap, isSet, listOf, mapOf, textOf } from './go-values.js';
import { forEachContainer } from './pods.js';
import {
  CORE,
  each,
  isSince,
  notEmpty,
  pointer,
  required,
  type Area,
  type Broken,
  type Candidate,
} from './table.js';
import { relativePath } from './volumes.js';

const id = between(0, MAX_INT32);

const sysctlName = text(
  'be at most 253 characters of a-z, 0-9, "-" and "_", in parts joined by "." or "/"',
  (name) =>
    name.length <= 253 && name.split(/[./]/).every((part) => /^[a-z0-9]([-_a-z0-9]*[a-z0-9])?$/.test(part)),
);

const LINUX_ONLY = [
  ...['seLinuxOptions', 'seccompProfile', 'appArmorProfile', 'runAsUser', 'runAsGroup', 'fsGroup'],
  ...['fsGroupChangePolicy', 'supplementalGroups', 'capabilities', 'readOnlyRootFilesystem', 'privileged'],
  'allowPrivilegeEscalation',
];

function noEscalation(context: JsonObject, broken: Broken): void {
  if (context.allowPrivilegeEscalation !== false) return;
  if (context.privileged === true || listOf(mapOf(context.capabilities).add).includes('CAP_SYS_ADMIN')) {
    broken(
      'a container that is privileged or adds CAP_SYS_ADMIN must allow escalation',
      'allowPrivilegeEscalation',
    );
  }
}

function localhostProfile({ type, localhostProfile: name }: JsonObject, broken: Broken): void {
  if (type === 'Localhost' && !isSet(name))
    broken('type Localhost needs localhostProfile', 'localhostProfile');
  if ((type === 'RuntimeDefault' || type === 'Unconfined') && isSet(name)) {
    broken('localhostProfile is only for type Localhost', 'localhostProfile');
  }
}

function contextsFitSystem(spec: JsonObject, broken: Broken): void {
  const system = textOf(mapOf(spec.os).name);
  if (system !== 'linux' && system !== 'windows') return;
  const check = ({ securityContext }: JsonObject, ...steps: (string | number)[]): void => {
    for (const field of system === 'linux' ? ['windowsOptions'] : LINUX_ONLY) {
      if (!isSet(mapOf(securityContext)[field])) continue;
      broken("this does not apply to the pod's os", ...steps, 'securityContext', field);
    }
  };
  check(spec);
  forEachContainer(spec, check);
}

function hostNamespaces(spec: JsonObject, broken: Broken, candidate: Candidate): void {
  forEachContainer(spec, ({ securityContext }, list, index) => {
    if (
      mapOf(securityContext).procMount !== 'Unmasked' ||
      spec.hostUsers === false ||
      !isSince(candidate, 30)
    )
      return;
    broken('procMount Unmasked needs hostUsers false', list, index, 'securityContext', 'procMount');
  });
  if (spec.hostPID === true && spec.shareProcessNamespace === true) {
    broken('hostPID and shareProcessNamespace exclude each other', 'shareProcessNamespace');
  }
  if (spec.hostUsers === false && (spec.hostPID === true || spec.hostIPC === true)) {
    broken("a pod with hostPID or hostIPC needs the host's users", 'hostUsers');
  }
}

const NETWORK_SYSCTL = /^net[./]/;
const IPC_SYSCTL = /^(fs[./]mqueue[./]|kernel[./](sem|shm(all|max|mni|_rmid_forced)?|msg(max|mnb|mni)?)$)/;

function hostSysctls({ hostNetwork, hostIPC, securityContext }: JsonObject, broken: Broken): void {
  forEachMap(mapOf(securityContext).sysctls, ({ name }, index) => {
    const path = ['securityContext', 'sysctls', index, 'name'];
    if (hostNetwork === true && NETWORK_SYSCTL.test(textOf(name)))
      broken("a pod with hostNetwork may not set the network's sysctls", ...path);
    if (hostIPC === true && IPC_SYSCTL.test(textOf(name)))
      broken('a pod with hostIPC may not set the sysctls of IPC', ...path);
  });
}

function hostProcesses(spec: JsonObject, broken: Broken): void {
  const settingOf = ({ securityContext }: JsonObject): Json | undefined =>
    mapOf(mapOf(securityContext).windowsOptions).hostProcess ?? undefined;
  const ofPod = settingOf(spec);
  let [some, all] = [false, true];
  forEachContainer(spec, (container) => {
    const isHostProcess = (settingOf(container) ?? ofPod) === true;
    some ||= isHostProcess;
    all &&= isHostProcess;
  });
  if (some && !all) broken('either all containers are host processes, or none', 'containers');
  if (some && spec.hostNetwork !== true) broken('a host process needs hostNetwork', 'hostNetwork');
}

export const security: Area = {
  package: CORE,
  fields: {
    SecurityContext: { runAsUser: id, runAsGroup: id, procMount: notEmpty },
    PodSecurityContext: {
      runAsUser: id,
      runAsGroup: id,
      fsGroup: id,
      supplementalGroups: each(id),
      fsGroupChangePolicy: notEmpty,
      supplementalGroupsPolicy: notEmpty,
      seLinuxChangePolicy: pointer(oneOf('Recursive', 'MountOption')),
    },
    Sysctl: { name: required(sysctlName) },
    SeccompProfile: { type: required(), localhostProfile: relativePath },
    AppArmorProfile: { type: required(), localhostProfile: pointer(notBlank) },
    WindowsSecurityContextOptions: {
      gmsaCredentialSpecName: pointer(dnsSubdomain),
      gmsaCredentialSpec: notEmpty,
      runAsUserName: notEmpty,
    },
  },
  rules: {
    PodSpec: (spec, broken, candidate) => {
      contextsFitSystem(spec, broken);
      hostNamespaces(spec, broken, candidate);
      hostSysctls(spec, broken);
      hostProcesses(spec, broken);
    },
    SecurityContext: noEscalation,
    SeccompProfile: localhostProfile,
    AppArmorProfile: localhostProfile,
  },
};
