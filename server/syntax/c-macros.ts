// Blanks the macros that decorate C and C++ declarations. The grammar does not know them, and would misread what follows.

const MACRO = String.raw`[A-Z][A-Z\d]{0,30}_[A-Z\d_]{0,60}|__[a-zA-Z]\w{0,60}`;
const ARGUMENTS = String.raw`\((?:[^()\n]|\([^()\n]{0,80}\)){0,200}\)`;
const QUALIFIERS = String.raw`(?:(?:const|volatile|unsigned|signed|struct|enum|union|static|extern|inline)\s{1,40}){0,5}`;
const NO_QUALIFIER = String.raw`(?!(?:const|volatile)\b)`;

const DECORATIONS = [
  // API_EXPORT int open(…)
  String.raw`(?<=^[ \t]{0,40}(?:(?:static|extern|inline) ){0,3})(?:${MACRO})(?=\s+${QUALIFIERS}${NO_QUALIFIER}\w[\w:]*[\s*&]+(?:[A-Za-z_]|\(\*|\(\w+\) ?\())`,
  // class API_EXPORT Name {
  String.raw`(?<=\b(?:class|struct) )(?:${MACRO})(?:${ARGUMENTS})?(?= +(?!final\b)\w+(?: final)?\s*[:{])`,
  // COMMON_FIELDS, alone on its line, unless it is a function's result type or the last member of an enum
  String.raw`(?=${MACRO})(?<=(?:[;{}]|\*/|^)[ \t]{0,9}\r?\n[ \t]{0,40})(?<!\benum\b[^;{}()]{0,80}\{[^;{}]{0,4000})(?:${MACRO})(?=[ \t]*\r?\n(?!\*?\w+ ?\())`,
  // int size() const NO_THROW;
  String.raw`(?<=(?:\)|\) const|[a-z]_)\s{1,40})(?:${MACRO})(?:${ARGUMENTS})?(?=\s*[;{])`,
  // LIST_ENTRY(item) link;
  String.raw`(?<=^[ \t]{0,40}(?:static )?(?:${MACRO}))${ARGUMENTS}(?=[ \t]+\**\w+\s*[;=])`,
  // void printflike(1, 2) log(…)
  String.raw`\b\w+\(\d+, ?\d+\)(?=\s+\**\w+\()`,
].map((pattern) => new RegExp(pattern, 'gm'));
/** The grammar ends a macro at a comment, and reads its other lines as code. */
const LONG_DEFINITION = /^([ \t]*#[ \t]*define[ \t]+\w+\b(?:\([^()]{0,400}\))?)(?:.*\\\r?\n)+.*/gm;

/** Every position stays as it was. */
export function withoutMacros(text: string): string {
  const blank = (found: string): string => found.replace(/[^\r\n]/g, ' ');
  const short = text.replace(
    LONG_DEFINITION,
    (whole, head: string) => head + blank(whole.slice(head.length)).replace(/^ {2}/, ' _'),
  );
  return DECORATIONS.reduce((plain, pattern) => plain.replace(pattern, blank), short);
}
