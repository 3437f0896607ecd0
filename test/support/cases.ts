// The cases beside the corpus: NAME.yaml, with its .crd.yaml, .setup.sh, .before.yaml and .live.yaml.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { delimiter, dirname } from 'node:path';
import { loadAll } from 'js-yaml';
import { run, succeed, until } from '../../tools/cluster/processes.js';
import { findProgram } from '../../tools/cluster/programs.js';
import { corpusPath } from '../../tools/corpus.js';

const objectsIn = (text) => loadAll(text).filter(Boolean);
const withoutEnums = (crd) =>
  JSON.parse(JSON.stringify(crd, (key, value) => (key === 'enum' ? undefined : value)));
const AS_DEPLOYER = ['--kube-as-user=deployer'];

// What a case's first line asks for beyond the usual steps.
const STEPS = {
  'adopted-twice': { flags: ['--take-ownership'] },
  'conflict-replicas': { isLivePartial: true },
  'env-value-to-reference': { isLivePartial: true },
  'custom-mended-by-hand': { isLivePartial: true, tightens: true },
  'no-status-is-not-absent': { tightens: true },
  'kept-claim-reinstalled': { reinstalls: true },
  'policy-spares-unchanged': { isSetupLate: true },
  'deployer-gains-right': { flags: AS_DEPLOYER },
  'unchanged-needs-no-right': { flags: AS_DEPLOYER },
  'deployer-may-not-create': { flags: AS_DEPLOYER },
  'role-escalates': { flags: AS_DEPLOYER },
};

export function casesIn(folder) {
  const pathOf = (name) => corpusPath('..', 'cases', folder, name);
  const read = (name) => (existsSync(pathOf(name)) ? readFileSync(pathOf(name), 'utf8') : undefined);
  return readdirSync(pathOf(''))
    .filter((file) => /^[^.]+\.yaml$/.test(file))
    .map((file) => file.slice(0, -5))
    .map((name) => ({
      name,
      manifest: read(`${name}.yaml`),
      ...Object.fromEntries(['crd', 'before', 'live'].map((part) => [part, read(`${name}.${part}.yaml`)])),
      setup: read(`${name}.setup.sh`),
      flags: [],
      ...STEPS[name],
    }));
}

/** Does all that comes before the case's own deploy. Each release gets API groups and cluster-wide names of its own. */
export async function prepareCase(cluster, release, given) {
  const own = (text) =>
    text
      ?.replace(/\b(\w+)\.example\.com\b(?!\/web|\/work|\/seed)/g, `$1.${release.namespace}.example.com`)
      .replace(
        /\b(made-by-release|operator|widget-defaults|shop-own|web-reader|team-label)\b(?!-)/g,
        `$1-${release.namespace}`,
      );
  const { manifest, crd, before, live, setup } = Object.fromEntries(
    ['manifest', 'crd', 'before', 'live', 'setup'].map((part) => [part, own(given[part])]),
  );
  const setUp = async () => {
    const PATH = dirname(await findProgram('kubectl')) + delimiter + process.env.PATH;
    const env = {
      KUBECONFIG: cluster.kubeconfig,
      KUBECACHEDIR: `${cluster.folder}/cache`,
      NS: release.namespace,
      PATH,
    };
    await succeed(run('bash', ['-ec', setup], { env }));
  };
  const [definition] = objectsIn(crd ?? '');
  if (definition) await cluster.define(given.tightens ? withoutEnums(definition) : definition);
  if (setup && !given.isSetupLate) await setUp();
  if (before) await succeed(release.helm([before]));
  if (setup && given.isSetupLate) await setUp();
  if (given.tightens) await cluster.define(definition);
  if (given.reinstalls) {
    await succeed(cluster.helm(['uninstall', 'shop', release.here], release.version));
    await succeed(release.helm([manifest]));
  }
  for (const object of objectsIn(live ?? '')) {
    const type = object.apiVersion.includes('example.com') ? 'merge' : 'strategic';
    if (object.kind === 'CustomResourceDefinition') await cluster.define(object);
    else if (!given.isLivePartial) await succeed(cluster.send(['create', release.here], object));
    else
      await succeed(
        cluster.send(['patch', release.here, `--type=${type}`, `--patch=${JSON.stringify(object)}`], object),
      );
  }
  return { documents: [manifest], options: { flags: given.flags } };
}

/** Stands in for the Job controller until `done` settles: runs `work` for each hook Job, and marks it complete. */
export async function completeJobs(cluster, namespace, done, work = async () => undefined) {
  let isDone = false;
  void done.finally(() => (isDone = true)).catch(() => undefined);
  const path = `/apis/batch/v1/namespaces/${namespace}/jobs`;
  await until(
    'the deploy',
    async () => {
      for (const { metadata, status } of isDone ? [] : (await cluster.api('GET', path)).json.items) {
        if (status.succeeded || !metadata.annotations?.['helm.sh/hook']) continue;
        await work();
        const now = new Date().toISOString();
        const conditions = ['SuccessCriteriaMet', 'Complete'].map((type) => ({ type, status: 'True' }));
        const body = { status: { succeeded: 1, startTime: now, completionTime: now, conditions } };
        await cluster.api('PATCH', `${path}/${metadata.name}/status`, body, 'application/merge-patch+json');
      }
      return isDone;
    },
    600,
  );
  return done;
}
