import { keysOf, routeOf } from '../manifest/path.js';
import type { Hint } from '../rules/hints/hint.js';

export function describeHint(hint: Hint): string {
  switch (hint.type) {
    case 'rename':
      return `did you mean "${hint.to}"?`;
    case 'choose':
      return `did you mean "${hint.value}"?`;
    case 'write':
      return `write "${hint.text}"`;
    case 'use':
      return `use ${hint.field}`;
    case 'advice':
      return hint.text;
    case 'move':
      return describeMove(hint);
    case 'other-version': {
      const { apiVersions, rename } = hint;
      const others = `${apiVersions.join(' and ')} ${apiVersions.length === 1 ? 'declares' : 'declare'} it`;
      return rename === undefined ? others : `${others}; ${describeHint({ type: 'rename', to: rename })}`;
    }
    case 'write-as':
      return `did you mean "${routeOf(hint.to)}"?`;
    case 'nest':
      return 'a dot does not nest keys; put each under the one before';
    case 'unwrap':
      return 'its keys belong one level up';
    case 'stored-as':
      return `${hint.storageVersion} has "${hint.name}"`;
    case 'apply-crds':
      return "the chart's crds/ declares it, but Helm never upgrades a CRD; apply the chart's CRDs to the cluster first";
    case 'or-subchart-crds': {
      const crds =
        "if it is new in a subchart's crds/, apply those CRDs first, since Helm never upgrades one";
      return hint.first === undefined ? crds : `${describeHint(hint.first)}; ${crds}`;
    }
    case 'quote':
      return 'put it in quotes';
    case 'unquote':
      return 'remove the quotes';
    case 'make-list':
      return 'start each item with "- "';
    case 'remove-item':
      return 'remove the empty item';
    case 'space-after-colon':
      return 'write it as "key: value", with the space';
  }
}

function describeMove({ from, to, shared }: Extract<Hint, { type: 'move' }>): string {
  if (to.length === 0) return 'it belongs at the top level';
  if (shared === to.length) {
    const levels = keysOf(from.slice(shared, -1)).length;
    const up = levels === 1 ? 'one level up' : `${levels} levels up`;
    const lastKey = to.findLastIndex((step) => typeof step === 'string');
    return `it belongs ${up}, under "${routeOf(to.slice(lastKey))}"`;
  }
  const isBelow = shared === from.length - 1;
  return isBelow ? `it belongs under "${routeOf(to.slice(shared))}"` : `it belongs at "${routeOf(to)}"`;
}
