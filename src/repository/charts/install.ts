import { keepingTraces } from '../../templates/trace-values.js';
import { mergeValues } from '../../templates/value-tree.js';
import { isObject, type JsonObject } from '../../manifest/json.js';
import type { Document, Manifest } from '../../manifest/manifest.js';
import type { Path } from '../../manifest/path.js';
import {
  holdsCiphertext,
  holdsPlaceholder,
  holdsUnknownValue,
  withoutSops,
} from '../../manifest/placeholders.js';
import { readRelease, type ManifestSet } from '../../pipeline/read.js';
import { trustIn } from '../partly-known.js';
import type { Deployed, Renderers } from '../deployed.js';
import { asGap, GapError } from '../gap.js';
import { anchorHoldersOf, type Source } from '../sources.js';
import { toRecordedChart, withSubcharts } from './chart.js';
import { demandsValues, explainHelm } from './failure.js';
import { chartPlaces, type GivenValues } from './places.js';
import { restsOnMadeUpName } from './release-name.js';
import { spellingIn } from './spelling.js';

/** One rendering of a chart. */
export interface Install extends GivenValues {
  name: string;
  /** Nobody gave the release a name, so `name` stands in for one. */
  isNameMadeUp?: boolean;
  namespace?: string;
  flags?: readonly string[];
  /** Nobody asked for this rendering, so it is no fault if the chart demands a value. */
  mayDemandValues?: boolean;
  /** It gets more values than the repository shows. */
  lacksValues?: boolean;
  /** Set where a `${NAME}` in its values may be a variable. */
  variables?: Deployed['variables'];
  /** The spec of its HelmRelease, which may change what Helm renders. */
  postRendering?: Source;
  /** The chart's values.schema.json is not applied. */
  skipsSchema?: boolean;
  isInKustomization?: boolean;
  /** Argo CD applies the output, and Helm only renders it. */
  isOnlyRendered?: boolean;
  forAuthor?: boolean;
  wantedVersion?: string;
}

export interface Installed {
  install: Install;
  /** Empty if it did not render. Its values can be checked even so. */
  output: string;
  gap?: GapError;
  /** Parses the output anew, so that only text is held until its turn. */
  read: () => ManifestSet & { documents: (Deployed | Exclude<Document, Manifest>)[] };
}

/** Throws a GapError if not even the values can be had. */
export async function renderChart(install: Install, { helm, root }: Renderers): Promise<Installed> {
  const { chart, name, namespace, place, sets = [], flags = [], forAuthor, wantedVersion } = install;
  const values = await helm.applySets(
    mergeLayers(install.values),
    sets.map(({ flag }) => flag),
    place,
  );
  const recorded = (chart.recorded ??= keepingTraces(toRecordedChart(chart)));
  const variables = holdsPlaceholder(values) ? install.variables : undefined;
  const isWhole =
    !install.lacksValues &&
    !(variables === undefined ? holdsCiphertext(values) : holdsUnknownValue(values)) &&
    withSubcharts(chart).every(({ missing }) => missing.size === 0);

  const places = chartPlaces(install, values, root);

  let anchors: Path[] | undefined;
  let output = '';
  let gap: GapError | undefined;
  try {
    const { succeeded, stdout, stderr } = await helm.template({
      chart,
      name,
      namespace,
      values,
      withSchemas: isWhole && !install.skipsSchema,
      withCustomKinds: !install.isInKustomization,
      flags,
      place,
    });
    if (succeeded) output = stdout;
    else {
      const failure = explainHelm(stderr, chart);
      const { reason, template, line, refused } = failure;
      const inTemplate = places.ofTemplate(template, line);
      const at = inTemplate ?? places.ofValue(refused[0]?.path ?? []);
      const where =
        template === undefined || inTemplate !== undefined
          ? ''
          : ` (${template}${line === undefined ? '' : `:${line}`})`;
      const demands = isWhole && install.mayDemandValues === true && demandsValues(failure, recorded);
      const lacking = isWhole ? '' : ' without the values or charts that are not at hand';
      const advice = demands ? '; give it values in ci/*-values.yaml' : '';
      gap = new GapError(at, `chart ${chart.name} does not render${lacking}: ${reason}${where}${advice}`, {
        isExcused: !isWhole || demands,
      });
    }
  } catch (error) {
    gap = asGap(error);
  }

  const toDeployed = (manifest: Manifest, file: string): Deployed => ({
    ...manifest,
    // The pipeline takes the objects of one file as deployed together.
    place: { file, template: manifest.place.template },
    file,
    lacks: isWhole ? (install.mayDemandValues ? 'blanks' : undefined) : 'values',
    variables,
    locate: (path, isKey) => places.ofField(manifest, path, isKey),
  });
  const read: Installed['read'] = () => {
    const release = {
      name,
      namespace,
      info: { status: 'pending-install' },
      chart: recorded,
      config: values,
      manifest: output,
      spellingOf: spellingIn(places, values, recorded.values),
      get anchorHolders() {
        return (anchors ??= install.values.flatMap(anchorHoldersOf));
      },
    };
    const set = readRelease(release, 'install');
    const { file } = place();
    return {
      ...set,
      origin: { ...set.origin, forAuthor, wantedVersion, isOnlyRendered: install.isOnlyRendered },
      documents: [...set.documents].map((document) =>
        document.status === 'manifest'
          ? toDeployed(document, file)
          : {
              ...document,
              place: {
                ...(places.ofTemplate(document.place.template) ?? place()),
                template: document.place.template,
              },
            },
      ),
      locateValue: places.ofValue,
      trustIn,
      ...(install.isNameMadeUp && { restsOnName: restsOnMadeUpName }),
    };
  };
  return { install, output, gap, read };
}

/** The last wins. Throws a GapError. */
export function mergeLayers(layers: readonly Source[]): JsonObject {
  return layers.reduce<JsonObject>((merged, { value, locate }) => {
    if (value === undefined || value === null) return merged;
    if (!isObject(value)) throw new GapError(locate([]), 'values must be a map');
    return mergeValues(merged, withoutSops(value));
  }, {});
}
