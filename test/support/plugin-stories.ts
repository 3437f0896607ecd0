// The objects and the verbs of the dry run's tests.
import { succeed } from '../../tools/cluster/processes.js';
import { clusterWithPlugin } from './plugin.js';
import { service, stream } from './samples.js';

export const SECRET = 'never-to-be-shown';
const RBAC = 'rbac.authorization.k8s.io';

export const nodePort = (name, port) =>
  service({ type: 'NodePort', ports: [{ port: 80, nodePort: port }] }, name);
export const named = (apiVersion, kind, name, rest = {}) => ({
  apiVersion,
  kind,
  metadata: { name },
  ...rest,
});
export const login = (more = {}) =>
  named('v1', 'Secret', 'login', { stringData: { password: SECRET }, ...more });
export const job = (podSpec = {}) =>
  named('batch/v1', 'Job', 'migrate', {
    spec: {
      template: {
        spec: { restartPolicy: 'Never', containers: [{ name: 'main', image: 'tool' }], ...podSpec },
      },
    },
  });

/** Another Service in this cluster holds the node port 30001. */
export async function pluginStories(t) {
  const cluster = await clusterWithPlugin(t);
  const apply = (here, ...objects) =>
    succeed(cluster.kubectl(['apply', here, '--filename=-'], stream(...objects)));
  const chartOf = (objects, files = {}) =>
    cluster.chart({ 'templates/all.yaml': stream(...objects), ...files });
  const helm = (version, chart, ...flags) =>
    cluster.helm(['upgrade', '--install', 'shop', chart, '--timeout=30s', ...flags], version);
  const plugin = (version, chart, ...flags) =>
    cluster.plugin(['upgrade', '--install', 'shop', chart, ...flags], version);
  const linesOf = ({ stdout }) =>
    stdout
      .split('\n')
      .slice(0, -2)
      .map((line) => line.replace(/^\S+ | \(web\/\S+\)/g, ''));
  /** The plugin's report, after checking that real Helm then fails if the plugin did, and only then. */
  const foretold = async (t, version, chart, ...flags) => {
    const result = await plugin(version, chart, ...flags);
    const real = await helm(version, chart, ...flags);
    t.equal(result.code, real.code, `Helm ${version} agrees`, {
      plugin: result.stdout + result.stderr,
      helm: real.stderr,
    });
    t.notMatch(result.stdout + result.stderr, SECRET);
    return linesOf(result);
  };
  const grant = (here, ...rules) =>
    apply(
      here,
      named(`${RBAC}/v1`, 'Role', 'deployer', { rules }),
      named(`${RBAC}/v1`, 'RoleBinding', 'deployer', {
        roleRef: { apiGroup: RBAC, kind: 'Role', name: 'deployer' },
        subjects: [{ kind: 'User', name: 'deployer' }],
      }),
    );
  await apply(await cluster.namespace('other'), nodePort('older', 30001));
  return { cluster, apply, grant, chartOf, helm, plugin, linesOf, foretold };
}
