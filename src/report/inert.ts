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

/** For JSON or YAML with all strings in double quotes. It parses to the same data, and is safe to print. */
export function inertLines(text: string): string {
  return text.replace(ACTIVE, (found) => (found === '\n' ? found : escape(found)));
}

export function inertJson(data: unknown): string {
  return inertLines(`${JSON.stringify(data, null, 2)}\n`);
}
