export interface Balance {
  /** Brackets that are opened and not closed. */
  open: number;
  /** Closing brackets that nothing opened. */
  stray: number;
  /** The text ends inside a string. */
  inString: boolean;
}

const CLOSER_OF: Record<string, string> = { '(': ')', '[': ']', '{': '}' };

/** A reading that suits most languages: strings end with their line, and brackets in them do not count. */
export function balanceOf(text: string): Balance {
  const expected: string[] = [];
  let stray = 0;
  let quote = '';
  for (let at = 0; at < text.length; at++) {
    const char = text.charAt(at);
    if (char === '\n') quote = '';
    else if (quote) {
      if (char === '\\') at++;
      else if (char === quote) quote = '';
    } else if (char === '"' || char === '`' || (char === "'" && !isApostrophe(text, at))) quote = char;
    else if (CLOSER_OF[char]) expected.push(CLOSER_OF[char]);
    else if (char === expected.at(-1)) expected.pop();
    else if (')]}'.includes(char)) stray++;
  }
  return { open: expected.length, stray, inString: quote !== '' };
}

/** Zero when everything that is opened is closed. */
export function imbalanceOf(text: string): number {
  const { open, stray, inString } = balanceOf(text);
  return open + stray + Number(inString);
}

/** As in `don't` or Rust's `&'a`, but not Python's `f'…'`. */
function isApostrophe(text: string, at: number): boolean {
  const before = text.slice(Math.max(0, at - 3), at);
  return /[\w&]$/.test(before) && !/(^|\W)[rbfu]{1,2}$/i.test(before);
}
