// CEL's `format.dns1123Label().validate(self)` and its like.
import { Opaque, type Functions, type Runtime } from '../../cel/values.js';
import { formatNamed } from './formats.js';

type Accepts = (text: string) => boolean;

const isLabel: Accepts = (text) => /^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/.test(text);
const isSubdomain: Accepts = (text) =>
  text.length <= 253 && text.split('.').every((part) => /^[a-z\d]([a-z\d-]*[a-z\d])?$/.test(part));
const isServiceLabel: Accepts = (text) => isLabel(text) && !/^\d/.test(text);
const isName: Accepts = (text) => /^[a-z\d]([\w.-]{0,61}[a-z\d])?$/i.test(text);
const isQualifiedName: Accepts = (text) => {
  const parts = text.split('/');
  return isName(parts.pop() ?? '') && parts.length < 2 && parts.every(isSubdomain);
};

// Go puts one letter in place of a final dash and the character before it.
const asPrefix =
  (accepts: Accepts): Accepts =>
  (text) =>
    accepts(text.replace(/.-$/s, 'a'));
const ofSchemas =
  (name: string): Accepts =>
  (text) =>
    formatNamed(name)?.accepts(text) === true;

export function formatFunctions(): Functions {
  const formats = new Map(
    Object.entries({
      dns1123Label: isLabel,
      dns1123Subdomain: isSubdomain,
      dns1035Label: isServiceLabel,
      dns1123LabelPrefix: asPrefix(isLabel),
      dns1123SubdomainPrefix: asPrefix(isSubdomain),
      dns1035LabelPrefix: asPrefix(isServiceLabel),
      qualifiedName: isQualifiedName,
      labelValue: (text: string) => text === '' || isName(text),
      ...Object.fromEntries(
        ['uri', 'uuid', 'byte', 'date', 'datetime'].map((name) => [name, ofSchemas(name)]),
      ),
    }).map(([name, accepts]) => [name, new Opaque('format', accepts, name)]),
  );
  return {
    ...Object.fromEntries([...formats].map(([name, format]) => [`format.${name}()`, () => format])),
    'format.named(string)': (name: string, { optional }: Runtime) => optional(formats.get(name)),
    // The list holds the server's own words, which no rule that reads them is run on.
    'validate(format,string)': ({ content }: Opaque<Accepts>, text: string, { optional }: Runtime) =>
      optional(content(text) ? undefined : [new Opaque('a message', undefined)]),
  };
}
