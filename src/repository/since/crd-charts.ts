// The CRDs that come with charts and builds which a change does not reach, for the objects that it does.
import { memoise } from '../../manifest/memoise.js';
import { CRD_TYPE } from '../../schema/crd.js';
import { chartsOfApplication, isApplication } from '../argo-cd/application.js';
import { crdTextsOf, withSubcharts, type LoadedChart } from '../charts/chart.js';
import { renderChart, type Install } from '../charts/install.js';
import { MADE_UP_NAME } from '../charts/release-name.js';
import type { CrdHolders } from '../crds.js';
import { withUnknownDeployer, type Renderers } from '../deployed.js';
import type { Deployments } from '../deployments.js';
import { chartOfHelmRelease, installOfHelmRelease, isHelmRelease } from '../flux/helm-release.js';
import { reporter } from '../gap.js';
import { findChart, renderHelmChart } from '../kustomize/helm-charts.js';
import { helmChartsOf, withIncluded } from '../kustomize/kustomization.js';
import type { Layout } from '../layout.js';
import type { Selection } from '../selection.js';
import { bytesOf, orNone } from '../sources.js';

const CUSTOM_GROUP = /apiVersion["']?: *["']?([a-z0-9-]+\.[a-z0-9.-]+)\//g;

/** A chart that the repository uses, and how to render it as it is written there. */
interface Use {
  chart: Promise<LoadedChart>;
  render: () => Promise<{ output: string }>;
}

/** Whether what was reached may define a kind, or fails to deploy what it did. Either bears on any other object. */
export function reachesAll({ installs, builds }: Deployments, { deployers }: Selection): boolean {
  const hasCrd = (text: string | Buffer): boolean => text.includes(`kind: ${CRD_TYPE.kind}`);
  return (
    installs.some(({ install: { chart }, output, gap }) =>
      [output, ...crdTextsOf(chart), ...(gap ? otherTextsOf(chart) : [])].some(hasCrd),
    ) ||
    builds.some(
      ({ isChecked, isWhole, objects, kustomization }) =>
        isChecked &&
        !isWhole &&
        objects.length === 0 &&
        deployers.some(({ file }) => kustomization.reads.has(file)),
    )
  );
}

export async function unreachedCrds(
  selection: Selection,
  layout: Layout,
  deployments: Deployments,
  loud: Renderers,
): Promise<CrdHolders['installed']> {
  const renderers = { ...loud, onGap: () => undefined };
  const { charts, workspace } = renderers;
  const groups = groupsUsed(selection, deployments);
  if (groups.length === 0) return [];
  const definesOne = (text: Buffer): boolean =>
    text.includes(CRD_TYPE.kind) &&
    groups.some((group) => text.includes(`group: ${group}`) || text.includes(`.${group}`));

  const holdsOne = memoise((file: string) => definesOne(bytesOf(file)));
  deployments.wake(
    ({ kustomization }) =>
      [...kustomization.reads].some(holdsOne) ||
      (workspace.allowNetwork &&
        [...withIncluded(kustomization)].some(({ references }) =>
          references.some(({ target }) => target.type === 'remote'),
        )),
  );
  await deployments.settle();

  const rendering = (install: Promise<Install>): ReturnType<Use['render']> =>
    install.then((found) => renderChart(found, renderers));
  const ofReleases = selection.deployers.map(withUnknownDeployer).flatMap((object): Use[] => {
    const find = deployments.findFor(object);
    if (isHelmRelease(object))
      return [
        {
          chart: chartOfHelmRelease(object, find, layout, charts),
          render: () => rendering(installOfHelmRelease(object, find, layout, renderers)),
        },
      ];
    return orNone(() => (isApplication(object) ? chartsOfApplication(object, layout, renderers) : [])).map(
      ({ chart, install }) => ({ chart, render: () => rendering(install()) }),
    );
  });
  const ofKustomizations = selection.kustomizations.flatMap((kustomization) =>
    helmChartsOf(kustomization).map((entry, index) => ({
      chart: findChart(kustomization, entry, renderers),
      render: () => renderHelmChart(kustomization, index, renderers),
    })),
  );
  const own = [...new Set([...selection.context].flatMap((file) => layout.chartOf(file) ?? []))].map(
    (folder): Use => {
      const chart = charts.load(folder);
      const withDefaults = (found: LoadedChart): Install => ({
        chart: found,
        name: MADE_UP_NAME,
        values: [],
        place: () => found.place,
      });
      return { chart, render: () => rendering(chart.then(withDefaults)) };
    },
  );

  const templatesOne = memoise((chart: LoadedChart) => otherTextsOf(chart).some(definesOne));
  const found = await Promise.all(
    [...ofKustomizations, ...ofReleases, ...own].map(({ chart, render }) =>
      chart
        .then(async (loaded) => ({
          chart: loaded,
          output: templatesOne(loaded) ? (await render()).output : '',
        }))
        .catch(reporter(renderers.onGap)),
    ),
  );
  return found.filter((one) => one !== undefined);
}

function otherTextsOf(chart: LoadedChart): Buffer[] {
  return withSubcharts(chart).flatMap(({ files }) =>
    [...files].filter(([name]) => !/^crds\/|\.md$/.test(name)).map(([, { content }]) => content),
  );
}

function groupsUsed({ files }: Selection, { builds, installs }: Deployments): string[] {
  const texts = [
    ...[...files].map((file) => bytesOf(file).toString()),
    ...installs.map(({ output }) => output),
  ];
  const groups = [
    ...texts.flatMap((text) => [...text.matchAll(CUSTOM_GROUP)].map(([, group = '']) => group)),
    ...builds.flatMap(({ objects, keeps }) =>
      objects.filter(({ file }) => keeps(file)).map(({ type }) => type.group),
    ),
  ];
  return [...new Set(groups)].filter((group) => group.includes('.'));
}
