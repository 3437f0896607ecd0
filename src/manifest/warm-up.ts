import { parseYaml } from './yaml.js';

/** From this length on, the warm-up is a small part of the work even when it was not needed. */
const LARGE_TEXT = 1_000_000;
/** V8 takes no notes on a function's first few calls. */
const ROUNDS = 4;

const EVERY_FORM = `# comment
a:
  b: |-
    c

    d
  e: >
    f
    g
  h: "i\\n\\u00e9
    j"
  k: 'l''m

    n'
  o: p q:r
    s#t

    u # comment
  v:
  - 1
  - -1.5
  - {a: true, "b": [null, {}]}
  - c: d
    e: []
  w:
    - "x"
  z:
`;

/**
 * V8 optimises the parser for the forms of YAML that it has met, and starts over at each new one.
 * Showing it all of them first takes nearly a tenth off the check of a large file.
 */
export function warmUpFor(text: string): void {
  if (text.length < LARGE_TEXT) return;
  // A character beyond Latin-1 makes for another kind of string.
  for (let round = 0; round < ROUNDS; round++)
    parseYaml(round % 2 === 0 ? EVERY_FORM : `${EVERY_FORM}b: \u2019\n`);
}
