// CEL's `format.dns1123Label().validate(self)` and its like.
import { Opaque, type Functions, type Runtime } from '../../cel/values.js';
import {
  asPrefix,
  dns1035Label,
  dnsLabel,
  dnsSubdomain,
  labelValue,
  qualifiedName,
} from '../syntax/names.js';
import { formatNamed, type Format } from './formats.js';

export function formatFunctions(): Functions {
  const formats = new Map(
    Object.entries({
      dns1123Label: dnsLabel,
      dns1123Subdomain: dnsSubdomain,
      dns1035Label,
      dns1123LabelPrefix: asPrefix(dnsLabel),
      dns1123SubdomainPrefix: asPrefix(dnsSubdomain),
      dns1035LabelPrefix: asPrefix(dns1035Label),
      qualifiedName,
      labelValue,
      ...Object.fromEntries(
        ['uri', 'uuid', 'byte', 'date', 'datetime'].map((name) => [name, formatNamed(name)]),
      ),
    }).map(([name, format]) => [name, new Opaque('format', format, name)]),
  );
  return {
    ...Object.fromEntries([...formats].map(([name, format]) => [`format.${name}()`, () => format])),
    'format.named(string)': (name: string, { optional }: Runtime) => optional(formats.get(name)),
    // The list holds the server's own words, so a rule that reads them is not run.
    'validate(format,string)': ({ content }: Opaque<Format>, text: string, { optional }: Runtime) =>
      optional(content.accepts(text) ? undefined : [new Opaque('a message', undefined)]),
  };
}
