import { run, succeed } from './cluster/processes.js';
import { findProgram } from './cluster/programs.js';

export const DEPLOY_FILE = 'deploy/fieldgate.yaml';

const HEADER = `# Generated from charts/fieldgate by \`npm run deploy\`. Change it with a patch in kustomization.yaml.
apiVersion: v1
kind: Namespace
metadata:
  name: fieldgate
  labels:
    app.kubernetes.io/name: fieldgate
    pod-security.kubernetes.io/enforce: restricted
`;

/** The chart with its default values, for `kubectl apply -k`. */
export async function renderDeploy(): Promise<string> {
  const args = [
    'template',
    'fieldgate',
    'charts/fieldgate',
    '--namespace=fieldgate',
    '--skip-tests',
    '--kube-version=1.34.0',
  ];
  const rendered = await succeed(run(await findProgram('helm', '3.19'), args));
  return HEADER + rendered.replace(/^ *app\.kubernetes\.io\/managed-by: Helm\n/gm, '');
}
