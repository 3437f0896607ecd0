/** Keys and list indexes from the root of an object. */
export type Path = readonly (string | number)[];

/** The longest key that Kubernetes allows anywhere: a prefix, a slash and a name. */
const MAX_KEY_LENGTH = 253 + 1 + 63;

/** Writes a path as the API server does: `spec.containers[0].name`. */
export function formatPath(path: Path): string {
  let text = '';
  for (const [position, step] of path.entries()) {
    if (typeof step === 'number') text += `[${step}]`;
    else text += position === 0 ? shorten(step, MAX_KEY_LENGTH) : `.${shorten(step, MAX_KEY_LENGTH)}`;
  }
  return text;
}

export function shorten(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 3)}...`;
}

export function keysOf(path: Path): string[] {
  return path.filter((step) => typeof step === 'string');
}

/** A path with its indexes left open: `containers[].resources`. */
export function routeOf(path: Path): string {
  return path.map((step, at) => (typeof step === 'number' ? '[]' : at === 0 ? step : `.${step}`)).join('');
}
