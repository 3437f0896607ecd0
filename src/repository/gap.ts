import type { FilePlace } from '../manifest/manifest.js';

/** Something that the repository deploys and that could not be checked. The message holds no value. */
export class GapError extends Error {
  readonly place: FilePlace;
  /** Nothing is wrong with the repository: a part of it is kept elsewhere. That does not fail the run. */
  readonly isExcused: boolean;
  /** It is said once, at however many places it is met. */
  readonly isGeneral: boolean;

  constructor(place: FilePlace, reason: string, { isExcused = false, isGeneral = false } = {}) {
    super(reason);
    this.place = place;
    this.isExcused = isExcused;
    this.isGeneral = isGeneral;
  }
}

export function excused(place: FilePlace, reason: string): GapError {
  return new GapError(place, reason, { isExcused: true });
}

export function asGap(error: unknown): GapError {
  if (error instanceof GapError) return error;
  throw error;
}

/** For `catch`: a GapError is reported, and the work goes on without what it is about. */
export function reporter(onGap: (gap: GapError) => void): (error: unknown) => undefined {
  return (error) => {
    onGap(asGap(error));
  };
}
