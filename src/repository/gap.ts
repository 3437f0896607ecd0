import type { Spot } from './sources.js';

/** Something that the repository deploys and that could not be checked. The message holds no value. */
export class GapError extends Error {
  readonly spot: Spot;
  /** Nothing is wrong with the repository: a part of it is kept elsewhere. That does not fail the run. */
  readonly isExcused: boolean;
  /** It is said once, at however many places it is met. */
  readonly isGeneral: boolean;

  constructor(spot: Spot, reason: string, { isExcused = false, isGeneral = false } = {}) {
    super(reason);
    this.spot = spot;
    this.isExcused = isExcused;
    this.isGeneral = isGeneral;
  }
}

export function excused(spot: Spot, reason: string): GapError {
  return new GapError(spot, reason, { isExcused: true });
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
