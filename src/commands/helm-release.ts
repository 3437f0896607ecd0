// A pending release as a set whose findings lead to the chart's files and the user's values files, as those of `check` do.
import { existsSync } from 'node:fs';
import { parse } from 'node:path';
import { isOn, only, SET_FLAGS, spell, valuesOf, type HelmFlag } from '../dry-run/helm-arguments.js';
import type { PendingRelease } from '../dry-run/pending-release.js';
import { InputError, realPath } from '../manifest/files.js';
import type { Document } from '../manifest/manifest.js';
import { readRelease, type ManifestSet } from '../pipeline/read.js';
import type { Verdict } from '../pipeline/verdict.js';
import {
  toLoadedChart,
  toRecordedChart,
  withSubcharts,
  type LoadedChart,
} from '../repository/charts/chart.js';
import { readChartFiles } from '../repository/charts/files.js';
import { chartPlaces } from '../repository/charts/places.js';
import { GapError } from '../repository/gap.js';
import { shownAs, shownVerdicts } from '../repository/shown.js';
import { anchorHoldersOf, orNone, parseSources, textOfFile, type Source } from '../repository/sources.js';
import { keepingTraces } from '../templates/trace-values.js';

/** The command line, as the user gave it and with what came through pipes `saved` to files. */
interface CommandLine {
  chartName: string;
  given: readonly HelmFlag[];
  saved: readonly HelmFlag[];
}

export async function loadChart(path: string): Promise<LoadedChart> {
  const real = realPath(path);
  try {
    // The user's own chart may link to anywhere, as it may for Helm.
    return toLoadedChart(await readChartFiles(real, parse(real).root), real);
  } catch (error) {
    throw error instanceof GapError ? new InputError(`${path}: ${error.message}`) : error;
  }
}

export function releaseSet(
  { release, operation, crds, isBlind }: PendingRelease,
  chart: LoadedChart,
  line: CommandLine,
): { set: ManifestSet; shown: (verdicts: readonly Verdict[]) => Verdict[] } {
  // A record lacks the subcharts. With --reuse-values it alone has the defaults, which are the old chart's.
  const recorded = toRecordedChart(chart);
  if (operation === 'upgrade' && isOn(line.given, 'reuse-values')) recorded.values = release.chart?.values;
  chart.recorded = keepingTraces(recorded);
  const values = valuesFiles(line);
  const whole = {
    ...release,
    chart: chart.recorded,
    manifest: crds + (release.manifest ?? ''),
    anchorHolders: values.flatMap(anchorHoldersOf),
  };
  const file = line.chartName;
  const place = (): { file: string } => ({ file });
  const sets = spell(only(line.given, SET_FLAGS)).map((flag) => ({ flag, place }));
  const places = chartPlaces(
    { chart, values, sets, place },
    release.config ?? {},
    parse(chart.place.file).root,
  );

  const read = readRelease(whole, operation, undefined, { engine: 'helm', manager: 'helm' });
  const documents = [...read.documents].map((document): Document => {
    const own = { file, template: document.place.template };
    return document.status === 'manifest'
      ? { ...document, place: own, locate: (path, isKey) => places.ofField(document, path, isKey) }
      : { ...document, place: own };
  });
  const isUnsure = isBlind && looksUp(chart);
  const set: ManifestSet & { documents: Document[] } = {
    ...read,
    documents,
    locateValue: places.ofValue,
    trustIn: (_, { fate }) => (isUnsure && fate !== 'dropped' ? 'unsure' : undefined),
  };
  const show = shownAs(existsSync(file) ? [file] : []);
  return { set, shown: (verdicts) => shownVerdicts(verdicts, set, show) };
}

/** Those that are on this machine. Helm has merged them already, so they serve only to find lines. */
function valuesFiles({ given, saved }: CommandLine): Source[] {
  const pathsIn = (flags: readonly HelmFlag[]): string[] =>
    valuesOf(flags, 'values').flatMap((list) => list.split(','));
  const names = pathsIn(given);
  return pathsIn(saved).flatMap((path, index) =>
    orNone(() => parseSources(textOfFile(path), (line) => ({ file: names[index] ?? path, line }))),
  );
}

function looksUp(chart: LoadedChart): boolean {
  return withSubcharts(chart).some(({ files }) =>
    [...files].some(
      ([name, { content }]) => name.startsWith('templates/') && /\blookup\s+["($.]/.test(String(content)),
    ),
  );
}
