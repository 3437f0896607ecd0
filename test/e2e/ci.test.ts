import { readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { load } from 'js-yaml';
import semver from 'semver';
import t from 'tap';
import { run, succeed } from '../../tools/cluster/processes.js';
import { findProgram } from '../../tools/cluster/programs.js';
import { needsOnPath, needsPrograms } from '../support/needs.js';
import { MISSPELT, repository, writeFiles, yaml } from '../support/repository.js';
import { service } from '../support/samples.js';

const ACTION = readFileSync('action.yml', 'utf8');
const STEPS = load(ACTION).runs.steps;
const [HOOK] = load(readFileSync('.pre-commit-hooks.yaml', 'utf8'));
const FILES = {
  'apps/web.yaml': yaml(service({ loadBalancerIp: 'a' })),
  'old/web.yaml': yaml(service({ a: 1 })),
  'mkdocs.yml': 'site_name: shop',
};

t.test(
  "actionlint passes the Action's example, and holds its inputs against action.yml",
  await needsPrograms('actionlint'),
  async (t) => {
    const example = /```yaml\n(name: [^]*?)```/.exec(readFileSync('docs/repositories.md', 'utf8'))[1];
    const local = example.replace(/\S+\/fieldgate@\S+/, './fieldgate');
    const { cwd } = await repository(t, { 'fieldgate/action.yml': ACTION }, []);
    const lint = async (workflow) => {
      writeFiles(cwd, { '.github/workflows/check.yaml': workflow });
      return (await run(await findProgram('actionlint'), [], { cwd })).code;
    };
    t.strictSame(
      [await lint(example), await lint(local), await lint(local.replace('args:', 'arg:'))],
      [0, 0, 1],
    );
  },
);

t.test('the Action and the hook bring the Node that the package needs', async (t) => {
  const { engines } = JSON.parse(readFileSync('package.json', 'utf8'));
  const setup = STEPS.find(({ uses }) => uses?.startsWith('actions/setup-node@'));
  for (const version of [setup.with['node-version'], HOOK.language_version])
    t.ok(semver.subset(String(version), engines.node), `Node ${version}`);
});

t.test("the Action annotates a mistake, and gives back the job's PATH", needsOnPath('bash'), async (t) => {
  const { cwd, outside } = await repository(t, FILES, []);
  const [GITHUB_OUTPUT, GITHUB_PATH] = [join(outside, 'output'), join(outside, 'path')];
  const step = ({ run: script }, env) => run('bash', ['-e', '-c', script], { cwd, env });
  await succeed(step(STEPS[0], { GITHUB_OUTPUT }));
  const env = {
    PATH: `${dirname(process.execPath)}:${process.env.PATH}`,
    FIELDGATE: resolve('dist/main.js'),
    JOB_PATH: /^path=(.*)/.exec(readFileSync(GITHUB_OUTPUT, 'utf8'))[1],
    PATHS: '.',
    ARGS: '--exclude o*\n',
    GITHUB_PATH,
    GITHUB_WORKSPACE: cwd,
    GITHUB_STEP_SUMMARY: undefined,
  };
  t.strictSame(await step(STEPS.at(-1), env), {
    code: 1,
    stdout: `::error file=apps/web.yaml,line=8,title=fieldgate undeclared-field::apps/web.yaml:8: Service web: ${MISSPELT}
1 object checked: 1 error, 0 warnings, 1 other YAML document passed over\n`,
    stderr: '',
  });
  t.equal(readFileSync(GITHUB_PATH, 'utf8'), `${process.env.PATH}\n`);
});

const needsLong = process.env.FIELDGATE_LONG
  ? await needsPrograms('pre-commit')
  : { skip: 'it installs packages; set FIELDGATE_LONG' };

t.test('pre-commit installs and runs the hook', { ...needsLong, timeout: 600_000 }, async (t) => {
  const { cwd, outside } = await repository(t, { ...FILES, '.fieldgate.yaml': 'exclude: [old]' }, []);
  writeFiles(cwd, { '.git/HEAD': 'ref: refs/heads/main\n' });
  await succeed(run('git', ['init', '--quiet'], { cwd }));
  await succeed(run('git', ['add', '.'], { cwd }));
  const setting = async (name) => (await succeed(run('npm', ['config', 'get', name]))).trim();
  const rev = (await succeed(run('git', ['rev-parse', 'HEAD']))).trim();
  // The hook's own Node would be downloaded.
  const hooks = [{ id: 'fieldgate', language_version: 'system' }];
  writeFiles(outside, { 'hooks.yaml': yaml({ repos: [{ repo: process.cwd(), rev, hooks }] }) });
  const env = {
    HOME: join(outside, 'tmp'),
    PATH: `${dirname(process.execPath)}:${process.env.PATH}`,
    npm_config_registry: await setting('registry'),
    npm_config_cache: await setting('cache'),
    npm_config_audit: 'false',
    XDG_CACHE_HOME: undefined,
  };
  const { code, stdout } = await run(
    await findProgram('pre-commit'),
    ['run', '--config', join(outside, 'hooks.yaml'), '--all-files'],
    { cwd, env },
  );
  t.strictSame(
    [code, ...stdout.trim().split('\n').slice(-2)],
    [
      1,
      `apps/web.yaml:8: error: Service web: ${MISSPELT} [undeclared-field]`,
      '1 object checked: 1 error, 0 warnings, 2 other YAML documents passed over',
    ],
  );
});
