// Edits to JSON text that change no byte they need not, so that removing what was added gives back the original.
// jsonc-parser's own `modify` reformats the neighbouring lines.

import { createScanner, type Node, parseTree } from "jsonc-parser";
import type { JsonPath } from "./client";

/** Of two keys with one name, this finds the last, as clients do. */
export function nodeAt(text: string, path: JsonPath): Node | undefined {
  const child = (parent: Node | undefined, key: string | number) => {
    if (typeof key === "number") return parent?.type === "array" ? parent.children?.[key] : undefined;
    if (parent?.type !== "object") return undefined;
    return parent.children?.findLast((property) => property.children?.[0]?.value === key)?.children?.[1];
  };
  return path.reduce(child, parseTree(text));
}

export function sourceOf(text: string, node: Node): string {
  return text.slice(node.offset, endOf(node));
}

export function replaceText(text: string, node: Node, replacement: string): string {
  return splice(text, node.offset, endOf(node), replacement);
}

export function replaceValue(text: string, node: Node, value: unknown): string {
  const spread = sourceOf(text, node).includes("\n");
  return replaceText(text, node, spread ? render(text, value, indentAt(text, node.offset)) : JSON.stringify(value));
}

/** Adds an item to the end of an array or, given a key, a property to the end of an object. */
export function append(text: string, container: Node, value: unknown, key?: string): string {
  const label = key === undefined ? "" : `${JSON.stringify(key)}:`;
  const last = container.children?.at(-1);
  const closer = endOf(container) - 1;
  const at = text.slice(0, closer).trimEnd().length;
  const addition = () => {
    if (!isSpread(text, container)) return `${last ? " " : ""}${label}${JSON.stringify(value)}`;
    const outer = indentAt(text, container.offset);
    const inner = last ? indentAt(text, last.offset) : outer + indentUnit(text);
    const closing = last || text.slice(at, closer).includes("\n") ? "" : lineEnd(text) + outer;
    return `${lineEnd(text)}${inner}${label && `${label} `}${render(text, value, inner)}${closing}`;
  };
  const added = splice(text, at, at, addition());
  return last ? splice(added, endOf(last), endOf(last), ",") : added;
}

/** Takes a value out of its container, with its key, its comma and the space before it. */
export function remove(text: string, node: Node): string {
  const member = node.parent?.type === "property" ? node.parent : node;
  const siblings = member.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(member) - 1];
  const cut = (source: string) => {
    const start = source.slice(0, member.offset).trimEnd().length;
    // A line comment before it must keep its line end if more follows on our line.
    const trivia = source.slice(previous ? endOf(previous) : member.parent?.offset, member.offset);
    const swallows = /\/\/.*[\r\n]\s*$/.test(trivia);
    const lineGoesOn = /^[ \t]*\S/.test(source.slice(endOf(member)));
    return splice(source, swallows && lineGoesOn ? member.offset : start, endOf(member), "");
  };
  if (member !== siblings.at(-1)) return cut(withoutCommaAfter(text, member));
  return previous ? withoutCommaAfter(cut(text), previous) : cut(text);
}

function withoutCommaAfter(text: string, node: Node): string {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return splice(text, scanner.getTokenOffset(), scanner.getPosition(), "");
}

/** Whether a container closes on a line of its own. An empty one follows its parent. */
function isSpread(text: string, container: Node): boolean {
  const last = container.children?.at(-1);
  if (text.slice(last ? endOf(last) : container.offset, endOf(container)).includes("\n")) return true;
  if (last) return false;
  const parent = container.parent?.type === "property" ? container.parent.parent : container.parent;
  return !parent || isSpread(text, parent);
}

function render(text: string, value: unknown, indent: string): string {
  return JSON.stringify(value, null, indentUnit(text)).replaceAll("\n", lineEnd(text) + indent);
}

function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset) + 1))?.[0] ?? "";
}

function indentUnit(text: string): string {
  return /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
}

function lineEnd(text: string): string {
  return text.includes("\r\n") ? "\r\n" : "\n";
}

function endOf(node: Node): number {
  return node.offset + node.length;
}

function splice(text: string, start: number, end: number, replacement: string): string {
  return text.slice(0, start) + replacement + text.slice(end);
}
