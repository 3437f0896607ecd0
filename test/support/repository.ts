import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { dump } from 'js-yaml';
import { fieldgate } from '../../tools/cluster/fieldgate.js';
import { findProgram } from '../../tools/cluster/programs.js';
import { scratchFolder } from './scratch.js';

export const yaml = (...objects) => objects.map((object) => dump(object, { lineWidth: -1 })).join('---\n');

export const link = (target) => (path) => symlinkSync(target, path);

export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries<string | ((path) => void)>(files)) {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    if (typeof content === 'function') content(path);
    else writeFileSync(path, content);
  }
}

/** A git repository with these files, and `check` in it with only these programs on PATH. */
export async function repository(t, files, programs = ['helm', 'kustomize']) {
  const outside = scratchFolder(t);
  const cwd = join(outside, 'shop');
  writeFiles(cwd, { '.git/HEAD': '', ...files });
  for (const program of programs) {
    const [name, version] = program.split(' ');
    writeFiles(outside, { [`bin/${name}`]: link(await findProgram(name, version)) });
  }
  mkdirSync(join(outside, 'tmp'));
  const env = {
    PATH: join(outside, 'bin'),
    XDG_CACHE_HOME: join(outside, 'cache'),
    TMPDIR: join(outside, 'tmp'),
    GITHUB_WORKSPACE: undefined,
    GITHUB_STEP_SUMMARY: undefined,
    NO_PROXY: '127.0.0.1',
  };
  const check = async (args = '.', options = {}) => {
    const { code, stdout, stderr } = await fieldgate(['check', ...args.split(' ')], { cwd, env, ...options });
    return [code, ...(stdout + stderr).trimEnd().split('\n')];
  };
  /** Without the advice on what to add, which goes to standard error. */
  const report = async (args?, options?) =>
    (await check(args, options)).filter((line) => !/^For \d+ of the \d+ unchecked/.test(String(line)));
  return { cwd, outside, env, check, report };
}

/** The files of a sound chart in a folder, which reads `port` and `service`. */
export const chartIn = (folder, { name = 'web', version = '1.0.0', ...metadata } = {}) => ({
  [`${folder}/Chart.yaml`]: yaml({ apiVersion: 'v2', name, version, ...metadata }),
  [`${folder}/values.yaml`]: 'port: 80\nservice: {}\n',
  [`${folder}/templates/service.yaml`]: `apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-{{ .Chart.Name }}
spec:
  ports:
    - port: {{ .Values.port }}
  {{- with .Values.service }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
`,
});

export const fluxKustomization = (name, spec) => ({
  apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
  kind: 'Kustomization',
  metadata: { name },
  spec: { ...spec, sourceRef: spec.sourceRef ?? { kind: 'GitRepository', name: 'flux-system' } },
});

export const helmRelease = (spec, name = 'shop') => ({
  apiVersion: 'helm.toolkit.fluxcd.io/v2',
  kind: 'HelmRelease',
  metadata: { name },
  spec,
});

export const application = (spec, name = 'shop') => ({
  apiVersion: 'argoproj.io/v1alpha1',
  kind: 'Application',
  metadata: { name },
  spec,
});

const openCrd = (group, version, kind) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${kind.toLowerCase()}s.${group}` },
  spec: {
    group,
    scope: 'Namespaced',
    names: { kind, plural: `${kind.toLowerCase()}s` },
    versions: [
      {
        name: version,
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
});

/** Files that give the kinds of Flux and Argo CD a schema which takes anything. */
export const GITOPS_SCHEMAS = {
  '.fieldgate.yaml': 'crds: schemas\nexclude: [/schemas]\n',
  'schemas/crds.yaml': yaml(
    openCrd('kustomize.toolkit.fluxcd.io', 'v1', 'Kustomization'),
    openCrd('helm.toolkit.fluxcd.io', 'v2', 'HelmRelease'),
    ...['GitRepository', 'HelmRepository', 'OCIRepository'].map((kind) =>
      openCrd('source.toolkit.fluxcd.io', 'v1', kind),
    ),
    openCrd('source.extensions.fluxcd.io', 'v1beta1', 'ArtifactGenerator'),
    ...['Application', 'ApplicationSet'].map((kind) => openCrd('argoproj.io', 'v1alpha1', kind)),
  ),
};

export const MISSPELT = 'spec.loadBalancerIp: undeclared field; did you mean "loadBalancerIP"?';
export const UNUSED = 'prot: the chart does not use this value; did you mean "port"? [unused-value]';
