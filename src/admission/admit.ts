import { decodeRecord } from '../helm/decode.js';
import { FLUX_MANAGER, identifyInstaller } from '../helm/installer.js';
import type { Release } from '../helm/release.js';
import { isPending } from '../helm/stored-record.js';
import type { ReadOptions } from '../manifest/documents.js';
import { toManifest } from '../manifest/manifest.js';
import { checkApplied } from '../pipeline/applied.js';
import { failureOf, gapOf } from '../pipeline/failure.js';
import { checkSet } from '../pipeline/pipeline.js';
import { readRelease } from '../pipeline/read.js';
import type { Setting } from '../pipeline/run.js';
import type { Gap, Verdict } from '../pipeline/verdict.js';
import { nameOf, releaseTitle } from '../report/phrases.js';
import { refuses, toDecision, type Decision, type Heading } from './decision.js';
import type { ModeSource } from './mode.js';
import type { ObjectWrite, RecordWrite, RoutedWrite } from './route.js';

/** All that a review needs from outside. */
export interface Environment extends Setting {
  modes: ModeSource;
  parse?: ReadOptions['parse'];
}

// The rest is for judging what was read, and for reading the namespace's mode before a denial.
const SHARE_FOR_READS = 0.7;

/** `deadline` is when the answer is due, by `Date.now()`. */
export function admitWrite(
  write: RecordWrite | ObjectWrite,
  environment: Environment,
  deadline: number,
): Promise<Decision> {
  const now = Date.now();
  const bounded = { ...environment, isBounded: true, readsEnd: now + (deadline - now) * SHARE_FOR_READS };
  return write.origin === 'release' ? admitRecord(write, bounded) : admitObject(write, bounded);
}

/** A write whose content was never seen. */
export function admitUnread(write: RoutedWrite, gap: Gap, modes: ModeSource): Promise<Decision> {
  // Flux may install into a namespace other than the record's, and that one's mode is the one that counts.
  const isTargetUnknown = write.client === FLUX_MANAGER;
  return admit({ ...headingOf(write), isTargetUnknown }, modes, () => [
    { status: 'unchecked', subject: write.subject, ...gap },
  ]);
}

async function admitRecord(write: RecordWrite, environment: Environment): Promise<Decision> {
  let release: Release;
  try {
    release = decodeRecord(write.record);
  } catch (error) {
    return admitUnread(write, gapOf(error), environment.modes);
  }
  const { status } = release.info;
  const operation = status === 'pending-install' ? 'install' : 'upgrade';
  const set = readRelease(
    release,
    operation,
    write.subject.namespace,
    identifyInstaller(release, write.client),
    environment.parse,
  );
  const heading = { origin: write.origin, title: releaseTitle(release), namespace: set.namespace };
  const check = (): Promise<Verdict[]> => checkSet({ ...set, requester: write.requester }, environment);
  return admit(heading, environment.modes, isPending(status) ? check : undefined);
}

async function admitObject(write: ObjectWrite, environment: Environment): Promise<Decision> {
  // A built-in object has been through its Go type, so it holds nothing more to lose.
  const isBuiltin = (await environment.schemas.lookup(write.type))?.source === 'builtin';
  const itself = isBuiltin ? undefined : toManifest(write.object);
  const check = (): Promise<Verdict[]> => checkApplied({ ...write, itself }, environment);
  return admit(headingOf(write), environment.modes, (write.written ?? itself) && check);
}

function headingOf({ origin, subject }: RoutedWrite): Heading {
  return { origin, title: nameOf(subject), namespace: subject.namespace };
}

async function admit(
  heading: Heading,
  modes: ModeSource,
  check: (() => Verdict[] | Promise<Verdict[]>) | undefined,
): Promise<Decision> {
  const { namespace } = heading;
  let mode = await modes.lookup(namespace);
  let verdicts = mode === 'off' ? undefined : await check?.();
  let isModeKnown = true;
  if (mode === 'deny' && verdicts !== undefined && modes.reread !== undefined && refuses(heading, verdicts)) {
    // The namespace may have been labelled a moment ago.
    try {
      mode = await modes.reread(namespace);
    } catch (error) {
      verdicts = [...verdicts, failureOf({ kind: 'Namespace', name: namespace }, error)];
      isModeKnown = false;
    }
  }
  return toDecision(heading, { mode, isModeKnown }, mode === 'off' ? undefined : verdicts);
}
