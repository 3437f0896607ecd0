// The fifth stage: what each write meets in the cluster. It reads, and returns facts.
import type { Json } from '../manifest/json.js';
import { memoise } from '../manifest/memoise.js';
import { isValidated } from '../rules/origin.js';
import { isValidationFate } from '../validation/refusal.js';
import { hasFrozenFields } from '../validation/updates/frozen.js';
import { powersBehind } from './certainty.js';
import { errorsOf, isSettled } from './decide.js';
import type { Deployer } from './deployer.js';
import { mayBecomeNull } from './emptied-maps.js';
import { mutatorFinder } from './find-mutator.js';
import { forbiddenWrites } from './forbidden-writes.js';
import { hookPowers } from './hooks.js';
import { judgeStored } from './judge-stored.js';
import type { Known } from './patience.js';
import { isRbac, reviewer } from './rights.js';
import { NO_FACTS, type Facts, type Found, type HookPower, type Inspected, type Run } from './run.js';
import { sequencesOf, toWrites, type Write } from './sequence.js';
import { ABSENT, isCompared, storedInTurn, storedReader, type Stored } from './stored.js';
import { plan, withTrial } from './trials.js';

/** The questions of one sequence of writes. The cluster is asked each only once. */
interface Questions {
  storedNow: (write: Write) => Promise<Stored>;
  stored: (write: Write) => Promise<Stored>;
  namespace: (name: string) => Promise<Known<Json | undefined>> | undefined;
  mutator: (write: Write, stored: Stored) => Promise<Facts['mutator']>;
  hookMay: ReturnType<typeof hookPowers>;
  forbidden: ReturnType<typeof forbiddenWrites>;
  adoption: () => Promise<Facts['adoption']>;
}

/** An object with no entry has met nothing that bears on its findings. */
export async function confirm(items: readonly Inspected[], run: Run): Promise<Map<Inspected, Facts>> {
  // The server has mutated and validated such an object already.
  if (isValidated(run.set.origin)) return new Map();
  if (items.some((item) => isSettled(item, run))) run.patience.onDenial();
  const { cluster, deployer } = run;
  const sequences = sequencesOf(items, deployer !== undefined).filter(
    (sequence) => cluster?.stored ?? cluster?.isAllowed ?? sequence.some(({ found }) => found.length > 0),
  );
  const confirmed = await Promise.all(
    sequences.map(async (sequence) => {
      const writes = toWrites(sequence).filter(
        ({ summary }) => !(deployer?.flags.noHooks && summary.hookEvents),
      );
      const questions = questionsOf(writes, run);
      // What may deny is asked first, in case the time runs out: what has a finding, and then workloads and Services.
      const urgency = ({ item, summary: { type } }: Write): number =>
        2 * Number(item.found.length > 0) + Number(hasFrozenFields(type) && !isRbac(type));
      const urgentFirst = writes.toSorted((a, b) => urgency(b) - urgency(a));
      const facts = new Map(
        await Promise.all(
          urgentFirst.map(async (write) => [write, await factsOf(write, questions, run)] as const),
        ),
      );
      return [...(deployer ? await tried(writes, facts, questions, deployer, run) : facts)];
    }),
  );
  return new Map(confirmed.flat().map(([{ item }, facts]) => [item, facts]));
}

async function factsOf(write: Write, questions: Questions, run: Run): Promise<Facts> {
  const { item } = write;
  const inNamespace = item.found.find(({ fault }) => fault.type === 'no-namespace');
  const needsStored =
    isCompared(write, run) ||
    (item.gap === undefined && mayBecomeNull(write.manifest, write.kind, run.set.origin).length > 0) ||
    errorsOf(item, run).some(({ fate }) => isValidationFate(fate));
  const [stored, namespace, rights] = await Promise.all([
    needsStored ? questions.stored(write) : ABSENT,
    inNamespace ? questions.namespace(write.namespace ?? '') : undefined,
    write.turn.phase === 'idle' ? undefined : questions.forbidden?.(write),
  ]);
  const update = judgeStored(write, stored, run);
  const known: Facts = {
    ...NO_FACTS,
    found: [...update.found, ...unreadNamespace(inNamespace, namespace), ...(rights?.found ?? [])],
    doubts: new Map([...update.doubts, ...(rights?.doubts ?? [])]),
    lacksNamespace: namespace !== undefined && 'value' in namespace && namespace.value === undefined,
  };
  const errors = errorsOf(item, run, known);
  if (errors.length === 0) return known;

  const powers = [...new Set(errors.flatMap((found) => powersBehind(found, write)))];
  const [mutator, adoption, ...granted] = await Promise.all([
    errors.some(({ fate }) => isValidationFate(fate)) ? questions.mutator(write, stored) : known.mutator,
    errors.some(({ fault }) => fault.type === 'repeated-object') ? questions.adoption() : known.adoption,
    ...powers.map((power) => questions.hookMay(write, power)),
  ]);
  const facts = {
    ...known,
    mutator,
    adoption,
    hookMay: new Set(powers.filter((_, index) => granted[index])),
  };
  if (errorsOf(item, run, facts).length > 0) run.patience.onDenial();
  return facts;
}

// A namespace that was not read is not absent.
function unreadNamespace(found: Found | undefined, answer: Known<unknown> | undefined): Found[] {
  if (found === undefined || answer === undefined || 'value' in answer) return [];
  return [{ ...found, fault: { type: 'not-run', reason: `the namespace cannot be read: ${answer.unread}` } }];
}

function questionsOf(writes: readonly Write[], run: Run): Questions {
  const { cluster, patience } = run;
  const review = reviewer(run);
  const storedNow = storedReader(run);
  const stored = (write: Write): Promise<Stored> => storedInTurn(write, storedNow, run);
  const { namespaceLabels } = cluster ?? {};
  const namespace = memoise((name: string) => namespaceLabels && patience.ask(() => namespaceLabels(name)));
  // An install that adopts any object updates them all, and then one may be given twice.
  const adoption = memoise(async (): Promise<Facts['adoption']> => {
    const all = await Promise.all(writes.filter(({ turn }) => turn.phase === 'object').map(storedNow));
    if (all.some(({ state }) => state === 'present')) return 'seen';
    return all.some(({ state }) => state === 'unread') ? 'possible' : 'none';
  });
  return {
    storedNow,
    stored,
    namespace,
    mutator: mutatorFinder(writes, namespace, run),
    hookMay: hookPowers(writes, review, run),
    forbidden: forbiddenWrites(writes, review, stored, run),
    adoption: () => adoption(undefined),
  };
}

async function tried(
  writes: readonly Write[],
  local: ReadonlyMap<Write, Facts>,
  { storedNow, hookMay }: Questions,
  deployer: Deployer,
  run: Run,
): Promise<Map<Write, Facts>> {
  const mayBePrepared = async (write: Write): Promise<boolean> => {
    const powers: HookPower[] = [
      'delete',
      'patch',
      'make-namespace',
      ...(write.kind?.source === 'builtin' ? [] : (['write-crd'] as const)),
    ];
    return (
      write.earlier !== undefined ||
      (await Promise.all(powers.map((power) => hookMay(write, power)))).includes(true)
    );
  };
  const plans = await Promise.all(
    writes.map(async (write) => ({
      write,
      planned: plan(write, await storedNow(write), () => mayBePrepared(write), run),
    })),
  );
  const sent = plans.flatMap(({ write, planned }) => (planned ? { write, planned } : []));
  const trials = await deployer.tryWrites(sent.map(({ planned }) => planned));
  const facts = new Map(local);
  for (const [index, { write, planned }] of sent.entries())
    facts.set(
      write,
      withTrial(write, local.get(write) ?? NO_FACTS, planned, trials[index] ?? { status: 'untried' }, run),
    );
  return facts;
}
