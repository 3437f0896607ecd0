// What Flux does to a chart's objects after Helm has rendered them.
import { arrayAt, stringAt, valueAt } from '../../manifest/json.js';
import type { Installed } from '../charts/install.js';
import { isManifest, type Deployed, type Renderers } from '../deployed.js';
import { asGap, GapError } from '../gap.js';
import { postRender } from '../kustomize/post-render.js';
import { nameOf } from '../references.js';
import { itemsOf, sourceAt } from '../sources.js';
import { withCommonMetadata } from './post-build.js';

export async function postRendered(
  installed: Installed,
  { workspace, onGap }: Renderers,
): Promise<Installed> {
  const spec = installed.install.postRendering;
  if (spec === undefined || installed.gap !== undefined) return installed;
  const renderers = itemsOf(spec, 'postRenderers')
    .map((entry) => sourceAt(entry, 'kustomize'))
    .filter(({ value }) => value);
  const common = sourceAt(spec, 'commonMetadata');
  if (renderers.length === 0 && !common.value) return installed;

  const set = installed.read();
  const all = set.documents.filter(isManifest);
  const isTwice = (one: Deployed): boolean =>
    all.some((other) => other !== one && other.type.kind === one.type.kind && nameOf(other) === nameOf(one));
  // Kustomize takes no two objects of one name. A chart with such hooks deploys only where hooks are not sent with the rest.
  const isSent = (one: Deployed): boolean =>
    valueAt(one.object, 'metadata', 'annotations', 'helm.sh/hook') === undefined ||
    (stringAt(spec.value, 'postRenderStrategy') !== 'nohooks' && !isTwice(one));
  let objects = all.filter(isSent);
  try {
    for (const renderer of objects.length === 0 ? [] : renderers)
      objects = await postRender(objects, renderer, workspace);
  } catch (error) {
    const gap = asGap(error);
    const isPartial = objects.some(({ lacks, variables }) => (lacks ?? variables) !== undefined);
    onGap(
      new GapError(gap.place, gap.message, {
        isGeneral: gap.isGeneral,
        isExcused: gap.isExcused || isPartial,
      }),
    );
    const targets = renderers.flatMap(({ value }) => arrayAt(value, 'patches'));
    const isPatched = ({ type }: Deployed): boolean =>
      targets.some((patch) => (stringAt(patch, 'target', 'kind') ?? type.kind).includes(type.kind));
    objects = objects.map((object) => (isPatched(object) ? { ...object, lacks: 'patch' } : object));
  }
  const documents = [
    ...objects.map((object) => withCommonMetadata(object, common)),
    ...set.documents.filter((document) => !isManifest(document) || !isSent(document)),
  ];
  return { ...installed, read: () => ({ ...set, documents }) };
}
