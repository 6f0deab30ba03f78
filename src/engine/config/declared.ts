// What follows from the trust that each key declares in schema.ts: which settings loosen, and which are commands.

import type * as z from "zod/mini";
import { isObject } from "../platform/text";
import { type Setting, settingAt } from "./files";
import type { CommandRow, NeedsTrust, Runs } from "./needs-trust";
import { type ConfigFile, SECTIONS } from "./schema";

type Sections = typeof SECTIONS;
type KeysOf<Section extends keyof Sections> = Sections[Section]["keys"];
type AnyKey = { [Section in keyof Sections]: KeysOf<Section>[keyof KeysOf<Section>] }[keyof Sections];
type CommandName<Key> = Key extends { trust: { command: infer Name extends string } } ? Name : never;
type CommandKeys<Keys> = { [Name in keyof Keys]: CommandName<Keys[Name]> extends never ? never : Name }[keyof Keys];

/** The part of a configuration that makes treeward run something. */
export type Commands = { [Key in AnyKey as CommandName<Key>]?: z.infer<Key> };

/** A repository's commands, typed so that their text cannot be run by mistake. Only trust.ts hands it out. */
export type Unaccepted = {
  [Name in keyof Commands]: NonNullable<Commands[Name]> extends unknown[] ? { length: number } : unknown;
};

/** A file less its commands, so that none can be merged into the configuration as a plain setting. */
export type Settings = {
  [Section in keyof Sections]?: Omit<NonNullable<ConfigFile[Section]>, CommandKeys<KeysOf<Section>>>;
};

/** In the schema's order. `key` has checked that each declaration fits the type of its value. */
export const DECLARATIONS = Object.entries(SECTIONS).flatMap(([section, { keys, isNamed }]) =>
  Object.entries(keys).map(([name, { trust }]) => ({
    section,
    isNamed,
    name,
    trust: trust as NeedsTrust<unknown> | Runs<keyof Commands, unknown>,
  })),
);

const COMMANDS = DECLARATIONS.flatMap(({ section, name, trust }) =>
  "command" in trust ? { path: [section, name], trust } : [],
);

interface Loosening {
  setting: Setting;
  /** Takes it out of the repository's file. */
  leaveOut(): void;
}

/** The repository's settings that count only with trust. Its commands are accepted apart from these, as one set. */
export function looseningsIn(repository: ConfigFile, user: ConfigFile): Loosening[] {
  return DECLARATIONS.flatMap(({ section, isNamed, name, trust }) => {
    const tables = isNamed
      ? Object.keys(valueAt(repository, [section]) ?? {}).map((table) => [section, table])
      : [[section]];
    return tables.flatMap((table) => {
      const path = [...table, name];
      const value = valueAt(repository, path);
      const loosens = (theirs: unknown) => trust.loosens(theirs, valueAt(user, path));
      if (value === undefined || !loosens(value)) return [];
      const harmless = Array.isArray(value) ? value.filter((item) => !loosens([item])) : [];
      const leaveOut = () => {
        // In a list such as `ports`, only the items that need trust are left out.
        if (Array.isArray(value) && harmless.length > 0) value.splice(0, value.length, ...harmless);
        else dropKey(repository, path);
      };
      return { setting: settingAt(path, value), leaveOut };
    });
  });
}

export function commandsIn(file: ConfigFile): Commands {
  const entries = COMMANDS.map(({ path, trust }) => [trust.command, valueAt(file, path)]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

export function commandRows(commands: Unaccepted): CommandRow[] {
  return COMMANDS.flatMap(({ trust: { command, rows } }) =>
    commands[command] === undefined ? [] : rows(commands[command]),
  );
}

export function dropKey(table: unknown, [name = "", ...below]: string[]): void {
  if (!isObject(table) || !Object.hasOwn(table, name)) return;
  if (below.length > 0) dropKey(table[name], below);
  else delete table[name];
}

function valueAt(file: ConfigFile, path: string[]): unknown {
  return path.reduce<unknown>((table, name) => (isObject(table) ? table[name] : undefined), file);
}
