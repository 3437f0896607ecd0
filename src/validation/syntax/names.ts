import type { Cure } from '../refusal.js';
import { advice, matching, text, type Syntax } from './syntax.js';

const DNS_LABEL = /^[a-z0-9](?:[-a-z0-9]*[a-z0-9])?$/;
const DNS_SUBDOMAIN = /^[a-z0-9](?:[-a-z0-9]*[a-z0-9])?(?:\.[a-z0-9](?:[-a-z0-9]*[a-z0-9])?)*$/;
const LABEL_TEXT = /^[A-Za-z0-9](?:[-\w.]*[A-Za-z0-9])?$/;

const ENDS = 'with a letter or digit at each end';

export const isDnsLabel = (value: string): boolean => value.length <= 63 && DNS_LABEL.test(value);

export const isDnsSubdomain = (value: string): boolean => value.length <= 253 && DNS_SUBDOMAIN.test(value);

const isLabelText = (value: string): boolean => value.length <= 63 && LABEL_TEXT.test(value);

export function isQualifiedName(value: string): boolean {
  const slash = value.indexOf('/');
  if (slash < 0) return isLabelText(value);
  return isDnsSubdomain(value.slice(0, slash)) && isLabelText(value.slice(slash + 1));
}

/** A syntax whose cure is the first of the usual repairs that would do. */
export function nameSyntax(demand: string, accepts: (value: string) => boolean): Syntax {
  return text(demand, accepts, (value): Cure | undefined => {
    const repairs = [
      ['remove the white space around it', value.trim()],
      ['write it in lower case', value.toLowerCase()],
      ['replace "+" with "_"', value.replaceAll('+', '_')],
      ['replace "_" with "-"', value.replaceAll('_', '-')],
      ['replace "." with "-"', value.replaceAll('.', '-')],
      ['remove the last character', /[-_.]$/.test(value) ? value.slice(0, -1) : value],
      ['shorten it', /^[-a-z0-9]+$/.test(value) ? `${value.slice(0, 14)}a` : value],
    ] as const;
    const repair = repairs.find(
      ([, repaired]) => repaired !== '' && repaired.length <= value.length && accepts(repaired),
    );
    return repair && advice(repair[0]);
  });
}

export const dnsLabel = nameSyntax(`be at most 63 characters of a-z, 0-9 and "-", ${ENDS}`, isDnsLabel);

export const dns1035Label = nameSyntax(
  'be at most 63 characters of a-z, 0-9 and "-", from a letter to a letter or digit',
  (value) => isDnsLabel(value) && !/^\d/.test(value),
);

export function dnsSubdomainUpTo(length: number): Syntax {
  return nameSyntax(
    `be at most ${length} characters of a-z, 0-9, "-" and ".", ${ENDS}`,
    (value) => value.length <= length && DNS_SUBDOMAIN.test(value),
  );
}

export const dnsSubdomain = dnsSubdomainUpTo(253);

/** The server takes a last dash, and the character before it, for a letter. */
export function asPrefix(syntax: Syntax): Syntax {
  return nameSyntax(syntax.demand, (value) => syntax.accepts(value.replace(/.-$/s, 'a')));
}

export function inAnyCase(syntax: Syntax): Syntax {
  // Go lowers a dotted capital I to one letter, and JavaScript to two.
  return nameSyntax(syntax.demand.replace('a-z', 'a-z, A-Z'), (value) =>
    syntax.accepts(value.replaceAll('İ', 'i').toLowerCase()),
  );
}

export const qualifiedName = nameSyntax(
  `be at most 63 letters, digits, "-", "_" and ".", ${ENDS}, after an optional prefix such as "example.com/"`,
  isQualifiedName,
);

export const labelValue = nameSyntax(
  `be at most 63 letters, digits, "-", "_" and ".", ${ENDS}`,
  (value) => value === '' || isLabelText(value),
);

export const pathSegment = text(
  'have no "/" or "%", and not be "." or ".."',
  (value) => !/[/%]|^\.\.?$/.test(value),
);

export const domainPrefixedPath = text(
  'be a domain and a path, such as "example.com/name"',
  (value) =>
    /^[^/]+\/[-\w/.~%!$&'()*+,;=:]+$/.test(value) && isDnsSubdomain(value.slice(0, value.indexOf('/'))),
);

export const configKey = matching(
  'be at most 253 letters, digits, "-", "_" and ".", other than "." and with no ".." at the start',
  /^(?!\.$|\.\.)[-\w.]{1,253}$/,
);

export const driverName = inAnyCase(dnsSubdomainUpTo(63));

export const identifier = matching(
  'be letters, digits and "_", and not start with a digit',
  /^[A-Za-z_]\w*$/,
);
