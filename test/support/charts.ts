import { toPolicy } from '../../src/configuration/policy.js';
import { formatPath } from '../../src/manifest/path.js';
import { checkSet } from '../../src/pipeline/pipeline.js';
import { readRelease } from '../../src/pipeline/read.js';
import { releaseOf } from '../../tools/releases.js';
import { builtins, linesOf } from './check.js';

export const file = (name, text) => ({ name, data: Buffer.from(text).toString('base64') });

/** A chart as a record holds it. `templates` maps a name under templates/ to its text. */
export const chartOf = (name, templates, more = {}) => ({
  metadata: { name },
  templates: Object.entries(templates).map(([path, text]) => file(`templates/${path}`, text)),
  ...more,
});

/** A line for each finding in a release, and for each section of its values that was passed over. */
export async function linesOfRelease({ manifest = '', forAuthor = false, ...more }) {
  const set = readRelease(releaseOf(manifest, more), 'install');
  const verdicts = await checkSet(
    { ...set, origin: { ...set.origin, forAuthor } },
    { policy: toPolicy({}), schemas: builtins },
  );
  const passed = verdicts.flatMap(({ passedOver = [] }) => passedOver);
  return [...linesOf(verdicts), ...passed.map(({ path }) => `passed over ${formatPath(path)}`)];
}
