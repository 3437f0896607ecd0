import t from 'tap';
import { isOn, parseHelmArguments, spell } from '../../src/dry-run/helm-arguments.js';

const read = (command, line) => {
  const { positionals, flags } = parseHelmArguments(command, line.split(' '));
  return `${positionals.join(' ')} | ${spell(flags).join(' ')}`;
};

t.test('the release and the chart are found among flags of every spelling', async (t) => {
  for (const [command, line, expected] of [
    ['upgrade', '--install shop ./web -f a.yaml', 'shop ./web | --install --values=a.yaml'],
    [
      'upgrade',
      '-if a.yaml shop -f=b.yaml -fc.yaml web',
      'shop web | --install --values=a.yaml --values=b.yaml --values=c.yaml',
    ],
    ['upgrade', '--set a=b --wait shop --timeout 5m web', 'shop web | --set=a=b --wait --timeout=5m'],
    ['upgrade', '--post-renderer-args --fast shop web', 'shop web | --post-renderer-args=--fast'],
    ['upgrade', '--server-side false shop web', 'shop web | --server-side=false'],
    ['install', '--server-side shop web', 'shop web | --server-side'],
    [
      'install',
      '-g web --yet-unknown=1 --description=',
      'web | --generate-name --yet-unknown=1 --description=',
    ],
  ])
    t.equal(read(command, line), expected);
});

t.test('a switch is read as Helm reads it', async (t) => {
  const isForced = (line) =>
    isOn(parseHelmArguments('upgrade', line.split(' ')).flags, 'force', 'force-replace');
  t.strictSame(
    ['--force', '--force-replace=True', '--force=false', '--force --force=0', '--force-conflicts'].map(
      isForced,
    ),
    [true, true, false, false, false],
  );
});
