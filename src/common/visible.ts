// Shows the characters that a reader could not see.
const BEYOND_PLAIN_ASCII = /[^\t\n -~]/;
/** Controls, format characters, separators, private ones, and all else that Unicode has drawn as nothing. */
const HIDING =
  /(?![\t\n ]|\r\n|(?<=\p{Extended_Pictographic})\ufe0f)[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Z}\p{Default_Ignorable_Code_Point}]/gu;

function spellOut(character: string): string {
  const code = (character.codePointAt(0) ?? 0).toString(16);
  return code.length > 4 ? `\\u{${code}}` : `\\u${code.padStart(4, '0')}`;
}

/** Spells out what could hide or reorder what a reviewer reads. Spaces, tabs, line ends and an emoji's colour stay. */
export const visible = (text: string): string =>
  BEYOND_PLAIN_ASCII.test(text) ? text.replace(HIDING, spellOut) : text;
