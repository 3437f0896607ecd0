// The last line of a `check` that left things unchecked.
import { isIncomplete, type Result, type Results } from './results.js';

/** Rebuilt daily, so it lags behind CRDs less than the others. */
const PUBLIC_CATALOGUE = 'https://schemas.fluxoperator.dev/catalog';

/** What the run was given already. */
export interface GivenFlags {
  network: boolean;
  /** A catalogue, a cluster or a snapshot of one. */
  customSchemas: boolean;
  /** The command has no `--crds`, so only the cluster can have them. */
  lacksCrdsFlag?: boolean;
}

interface Remedy {
  helps: (result: Result) => boolean;
  /** Follows "For 3 of the 5 unchecked,". */
  advice: string;
}

/** The one change to the command that cures most of what fails the run, or else most of what is unchecked. */
export function cureOf(results: Results, given: GivenFlags): string | undefined {
  const unchecked = results.entries.filter((result) => result.unchecked !== undefined);
  const failing = unchecked.filter((result) => isIncomplete(result, results));
  const remedies = remediesOf(results, given);
  const remedyFor = (result: Result): Remedy | undefined => remedies.find(({ helps }) => helps(result));
  const [best] = remedies
    .map((remedy) => {
      const countIn = (some: Result[]): number =>
        some.filter((result) => remedyFor(result) === remedy).length;
      return { advice: remedy.advice, helped: countIn(unchecked), failing: countIn(failing) };
    })
    .sort((one, other) => other.failing - one.failing || other.helped - one.helped);
  return best?.helped ? `For ${best.helped} of the ${unchecked.length} unchecked, ${best.advice}` : undefined;
}

/** No exemption covers what is unchecked. These flags let a run pass all the same. */
export function waiversOf(results: Results): string | undefined {
  const failing = results.entries.filter((result) => isIncomplete(result, results));
  const flags = new Set(failing.map(waiverOf));
  flags.delete(undefined);
  return flags.size === 0 ? undefined : `To pass before those are mended, add: ${[...flags].join(' ')}`;
}

function waiverOf({ unchecked, subject: { file = '' } }: Result): string | undefined {
  if (unchecked?.cause === 'no-schema') return '--ignore-missing-schemas';
  if (unchecked?.cause === 'unavailable' || unchecked?.isGeneral) return undefined;
  // The advice is pasted into a shell, and the repository chose the name.
  const isPlain = /^(?!\.\.|stdin$)[\w.][\w./-]*$/.test(file);
  // Helm renders a chart whole, so one of its files cannot be left out.
  const path = file.replace(/^\.\//, '').replace(/\/(templates\/.*|Chart\.yaml)$/, '');
  return isPlain ? `--exclude ./${path}` : undefined;
}

/** Each result counts for the first that helps it. */
function remediesOf(results: Results, given: GivenFlags): Remedy[] {
  const lacksSchema = ({ unchecked }: Result): boolean => unchecked?.reason.startsWith('no schema') ?? false;
  const needsNetwork = ({ unchecked }: Result): boolean =>
    !given.network && (unchecked?.reason.includes('--allow-network') ?? false);
  const needsCatalogue = !given.customSchemas && results.entries.some(lacksSchema);
  const giveCrds = given.lacksCrdsFlag ? 'install their CRDs' : 'give their CRDs with --crds PATH';
  const orIgnore = results.ignoreMissingSchemas ? '' : ', or let them pass with --ignore-missing-schemas';
  return [
    {
      helps: (result) => needsCatalogue && (lacksSchema(result) || needsNetwork(result)),
      advice: `add: ${given.network ? '' : '--allow-network '}--schema-location ${PUBLIC_CATALOGUE}`,
    },
    { helps: lacksSchema, advice: giveCrds + orIgnore },
    { helps: needsNetwork, advice: 'add: --allow-network' },
  ];
}
