const ACTIVE = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Noncharacter_Code_Point}]/gu;

function escape(character: string): string {
  return character
    .split('')
    .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
    .join('');
}

/** Keeps users' text on its line and out of the terminal's control: what does not print becomes `\u001b`. */
export function inert(text: string): string {
  return text.replace(ACTIVE, escape);
}

/** JSON that parses to the same data and is safe to print. JSON.stringify alone lets C1 and bidi controls by. */
export function inertJson(data: unknown): string {
  return `${JSON.stringify(data, null, 2).replace(ACTIVE, (found) => (found === '\n' ? found : escape(found)))}\n`;
}
