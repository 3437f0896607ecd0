// The CRDs that a set may use beside its own, and which of them counts where several define one kind.
import { groupKindOf, type Manifest } from '../manifest/manifest.js';
import { memoise } from '../manifest/memoise.js';
import { crdIndex, findAmong, firstOf, type FindCrd } from '../schema/crd-index.js';
import { CRD_TYPE, isCrd, kindNamedBy } from '../schema/crd.js';
import { crdTextsOf, type LoadedChart } from './charts/chart.js';
import { bytesOf } from './sources.js';

/** Where a repository has CRDs. */
export interface CrdHolders {
  /** The objects that kustomize built. */
  built: readonly Manifest[];
  /** The charts that are installed, with what each rendered. */
  installed: readonly { chart: LoadedChart; output: string }[];
  inFiles: FindCrd;
  /** Without the plain files, whose set holds their CRDs itself. */
  inOtherFiles: FindCrd;
}

export interface CrdCatalogue {
  forFiles: FindCrd;
  forRendered: (chart: LoadedChart | undefined) => FindCrd;
}

/**
 * In this order: the set's own chart, builds, other charts, files as they are written, and what the user gave.
 * The pipeline puts the CRDs among a set's documents before all these, and the cluster's after them.
 */
export function crdCatalogue(
  repositories: readonly { crds: CrdHolders }[],
  given: readonly FindCrd[],
): CrdCatalogue {
  const holders = repositories.map(({ crds }) => crds);
  const built = holders.flatMap((holder) => holder.built.filter(isCrd));
  const inBuilds = memoise<Parameters<FindCrd>[0], ReturnType<FindCrd>>(
    (type) => findAmong(built.filter((crd) => defines(crd, groupKindOf(type))).slice(0, 1))(type),
    groupKindOf,
  );
  const inCharts = crdIndex(() => [
    ...new Set(
      holders.flatMap(({ installed }) =>
        installed.flatMap(({ chart, output }) => [output, ...crdTextsOf(chart)]),
      ),
    ),
  ]);
  const inChart = memoise((chart: LoadedChart | undefined) =>
    crdIndex(() => (chart ? crdTextsOf(chart) : [])),
  );
  const inFiles = holders.map((holder) => holder.inFiles);
  return {
    forFiles: firstOf(inBuilds, inCharts, ...holders.map(({ inOtherFiles }) => inOtherFiles), ...given),
    forRendered: (chart) => firstOf(inChart(chart), inBuilds, inCharts, ...inFiles, ...given),
  };
}

/** The files are read when a kind is first asked for. */
export function crdsInFiles(files: () => readonly string[]): FindCrd {
  return crdIndex(() =>
    files()
      .map(bytesOf)
      .filter((bytes) => bytes.includes(CRD_TYPE.kind)),
  );
}

function defines({ object }: Manifest, groupKind: string): boolean {
  const named = kindNamedBy(object);
  return named !== undefined && groupKindOf(named) === groupKind;
}
