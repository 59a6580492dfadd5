import { balanceOf, imbalanceOf } from './brackets.ts';
import { indentedOnce } from './indent.ts';
import type { Site } from './site.ts';

const ECHOED_LINES = 60;

/** Drops what the reply repeats of the text before the cursor. Undefined while all of it may be an echo. */
export function withoutEcho(
  text: string,
  site: Site,
  fromChat: boolean,
  growing: boolean,
): string | undefined {
  const { prefix, before } = site;
  const reply = text.trimStart();
  if (fromChat || before.trim()) {
    const above = prefix.slice(0, prefix.length - before.length).split('\n');
    for (let lines = above.slice(-ECHOED_LINES - 1).join('\n'); /\w/.test(lines); ) {
      const echo = lines.trimStart();
      lines = lines.slice(lines.indexOf('\n') + 1);
      if (reply && echo[0] !== reply[0]) continue;
      if (reply.startsWith(echo + before.trimEnd())) return joined(reply.slice(echo.length), site, fromChat);
      if (growing && (echo + before).startsWith(reply)) return undefined;
    }
  }
  return joined(text, site, fromChat);
}

/** Fits the start of the reply to the cursor's own line. */
function joined(text: string, site: Site, fromChat: boolean): string {
  const { before } = site;
  if (!before.trim()) return indentedOnce(fromChat ? text.replace(/^\s*\n/, '') : text, site, fromChat);
  const reply = text.replace(fromChat ? /^\s+/ : /^[ \t]+/, '');
  const echo = echoedTails(before, fromChat).find((tail) => reply.startsWith(tail));
  const misfit = (candidate: string): number => {
    const line = withoutRestOfLine(candidate.split('\n', 1)[0] ?? '', site);
    return imbalanceOf(before + line + site.after);
  };
  // `max(` may well go on with `max(a, b), c)`: the brackets tell that from an echo.
  const rest = echo && misfit(reply.slice(echo.length)) <= misfit(text) ? reply.slice(echo.length) : text;
  return /[ \t]$/.test(before) && !balanceOf(before).inString ? rest.replace(/^[ \t]+/, '') : rest;
}

/** The ends of the line that a model may say again, longest first. */
function echoedTails(before: string, fromChat: boolean): string[] {
  const tail = before.slice(-200);
  const line = tail.trim();
  const isWord = /^\w+$/.test(line);
  const tails = [
    /[a-z]/i.test(line) && (line.length > 1 || fromChat) && (isWord ? tail.trimStart() : line),
    /[a-z_$][\w$.]*[(.[][\w$]*$/i.exec(tail)?.[0],
    /\b[a-z_]\w+[(.]?$/i.exec(tail)?.[0],
  ];
  return tails.filter((candidate) => typeof candidate === 'string');
}

/** Drops what one line of reply repeats of the text after the cursor, such as a bracket that the editor closed. */
export function withoutRestOfLine(line: string, { before, after }: Site): string {
  const rest = after.trim();
  if (!rest) return line;
  const misfit = (candidate: string): number => imbalanceOf(before + candidate + after);
  const ownOpen = (candidate: string): number => balanceOf(candidate).open;
  const startsInString = balanceOf(before).inString;
  let best = { text: line, misfit: misfit(line) };
  for (
    let cut = line.lastIndexOf(rest.charAt(0));
    cut >= 0;
    cut = cut && line.lastIndexOf(rest.charAt(0), cut - 1)
  ) {
    const kept = line.slice(0, cut);
    const repeatsAll = line.slice(cut).trimEnd() === rest;
    const isBetter = misfit(kept) < best.misfit || (repeatsAll && misfit(kept) === best.misfit);
    if (isBetter && (startsInString || ownOpen(kept) <= ownOpen(line)))
      best = { text: /^\s/.test(after) ? kept.trimEnd() : kept, misfit: misfit(kept) };
    if (cut === 0) break;
  }
  return best.text;
}
