// Turns a settings file's text into text that holds exactly what is wanted of ours. Uninstalling wants nothing.

import type { HookPoint, JsonPath } from "./client";
import { listAt, type OurEntry, ourEntries, parseLeniently } from "./entries";
import { append, nodeAt, remove, replaceText, replaceValue, sourceOf } from "./json-text";
import type { InstallRecord, Listing, Target, Wanted, WantedHook } from "./targets";

export function reconcile(text: string, wanted: Wanted, record: InstallRecord) {
  const editor = new SettingsEditor(text, { ...record.empties });
  // Additions come first, so that a list we empty is never mistaken for one that the person left empty.
  for (const hook of wanted.hooks) placeHook(editor, hook);
  const missing = wanted.listings.filter((listing) => !isListed(editor.settings, listing));
  for (const { path, value } of missing) editor.add(path, value);

  for (const { event, group, index } of surplusEntries(editor.settings, wanted.hooks).reverse()) {
    const path = ["hooks", event, group, "hooks"];
    editor.remove(listAt(editor.settings, path).length > 1 ? [...path, index] : path.slice(0, -1));
  }
  const added = [...record.listings, ...missing];
  for (const { path, value } of staleListings(editor.settings, wanted, record)) {
    editor.remove([...path, listAt(editor.settings, path).lastIndexOf(value)]);
  }
  const listings = wanted.listings.filter((listing) => includes(added, listing));
  return { text: editor.text, record: { ...record, listings, empties: editor.empties } };
}

export function isListed(settings: unknown, { path, value }: Listing): boolean {
  return listAt(settings, path).includes(value);
}

/** Those for `lines`, and those that we added earlier. One that the person has taken out does not come back unasked. */
export function allowRulesIn(
  { agent }: Target,
  settings: unknown,
  record: InstallRecord,
  lines: readonly string[] = [],
): Listing[] {
  if (!agent.wiring.allowRules) return [];
  const { path, forCommand } = agent.wiring.allowRules;
  const earlier = record.listings.filter(
    (listing) => Bun.deepEquals(listing.path, path) && isListed(settings, listing),
  );
  const values = new Set([...earlier.map(({ value }) => value), ...lines.map(forCommand)]);
  return [...values].map((value) => ({ path, value }));
}

/** What we once added and no longer want. */
export function staleListings(settings: unknown, wanted: Wanted, record: InstallRecord): Listing[] {
  return record.listings.filter((listing) => isListed(settings, listing) && !includes(wanted.listings, listing));
}

/** The entry that does `hook`'s job: an exact one if there is any. */
export function entryFor(entries: OurEntry[], hook: WantedHook): OurEntry | undefined {
  const candidates = entries.filter((entry) => hasSameJob(entry, hook));
  return candidates.find((entry) => isExactly(entry, hook)) ?? candidates[0];
}

function hasSameJob(a: Omit<HookPoint, "matcher">, b: Omit<HookPoint, "matcher">): boolean {
  return a.event === b.event && a.runs === b.runs;
}

export function isExactly(entry: OurEntry, hook: WantedHook): boolean {
  return entry.matcher === hook.matcher && Bun.deepEquals(entry.fields, hook.fields);
}

export function surplusEntries(settings: unknown, hooks: WantedHook[]): OurEntry[] {
  const entries = ourEntries(settings);
  return entries.filter((entry) => !hooks.some((hook) => entryFor(entries, hook) === entry));
}

/** Repairs an entry where it stands, since a client may know the hooks around it by their position. */
function placeHook(editor: SettingsEditor, hook: WantedHook): void {
  const { event, matcher, fields } = hook;
  const group = { matcher, hooks: [fields] };
  const entry = entryFor(ourEntries(editor.settings), hook);
  if (entry && isExactly(entry, hook)) return;
  const path = ["hooks", event, entry?.group ?? -1];
  if (entry && entry.matcher === matcher) editor.replace([...path, "hooks", entry.index], fields);
  else if (listAt(editor.settings, [...path, "hooks"]).length === 1) editor.replace(path, group);
  else editor.add(["hooks", event], group);
}

function includes(listings: Listing[], listing: Listing): boolean {
  return listings.some((other) => Bun.deepEquals(other, listing));
}

class SettingsEditor {
  constructor(
    public text: string,
    readonly empties: InstallRecord["empties"],
  ) {}

  get settings(): unknown {
    return parseLeniently(this.text);
  }

  add(list: string[], item: unknown): void {
    this.insert(list, item, undefined);
  }

  replace(path: JsonPath, value: unknown): void {
    const node = nodeAt(this.text, path);
    if (node) this.text = replaceValue(this.text, node, value);
  }

  /** A container left empty goes too, unless it was there before us. */
  remove(path: JsonPath): void {
    const parentPath = path.slice(0, -1);
    const [node, parent] = [nodeAt(this.text, path), nodeAt(this.text, parentPath)];
    if (!node || !parent) return;
    const original = this.empties[parentPath.join(".")];
    if (parent.children?.length !== 1) this.text = remove(this.text, node);
    else if (original !== undefined) this.text = replaceText(this.text, parent, original);
    else if (parentPath.length > 0) this.remove(parentPath);
    else this.text = remove(this.text, node);
  }

  private insert(path: string[], value: unknown, key: string | undefined): void {
    const container = nodeAt(this.text, path);
    if (!container) {
      this.insert(path.slice(0, -1), key === undefined ? [value] : { [key]: value }, path.at(-1));
      return;
    }
    if (container.children?.length === 0) this.empties[path.join(".")] = sourceOf(this.text, container);
    this.text = append(this.text, container, value, key);
  }
}
