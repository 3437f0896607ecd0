export const MIB = 1024 * 1024;

export const MAX_DEPTH = 256;

/** Input past one of the limits in docs/limits.md. The message names the limit and quotes no input. */
export class LimitError extends Error {}

export function tooDeep(): LimitError {
  return new LimitError(`nesting is deeper than the limit of ${MAX_DEPTH} levels`);
}
