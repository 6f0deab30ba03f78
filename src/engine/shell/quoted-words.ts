/** Splits text as git does an alias, and as `xargs` and `env -S` do: quotes group, and nothing is expanded. */
export function quotedWords(text: string): string[] {
  const words: string[] = [];
  let end = -1;
  for (const match of text.matchAll(/'([^']*)'|"([^"]*)"|\\(.)|[^\s'"\\]+/gs)) {
    const piece = match[1] ?? match[2] ?? match[3] ?? match[0];
    words.push(match.index === end ? words.pop() + piece : piece);
    end = match.index + match[0].length;
  }
  return words;
}
