import type { TestExpression } from "unbash";
import { isKnown } from "../holes";
import type { Shell } from "../shell";
import { table } from "../table";
import { matches } from "./patterns";
import { runEmbedded } from "./substitutions";
import { expandPattern, expandText } from "./words";

// Only comparisons of known text have an answer.

/** The signs of the difference for which each holds. */
const COMPARISONS = table({ "-eq": [0], "-ne": [-1, 1], "-lt": [-1], "-le": [-1, 0], "-gt": [1], "-ge": [0, 1] });
const INTEGER = /^(0|-?[1-9]\d{0,14})$/;

/** `test args` */
export function testWords(args: readonly string[], shell: Shell): boolean | undefined {
  if (!shell.trustsValues || !args.every(isKnown)) return undefined;
  const [first = "", second = "", third = ""] = args;
  if (args.length === 2) return testUnary(first, second);
  return args.length === 3 ? testBinary(first, second, third) : undefined;
}

/** `[[ expression ]]` */
export function testExpression(expression: TestExpression, shell: Shell): boolean | undefined {
  let verdict: boolean | undefined;
  if (expression.type === "TestUnary") {
    verdict = testUnary(expression.operator, expandText(expression.operand, shell));
  } else if (expression.type === "TestBinary" && !expression.right.text.includes("$")) {
    const { left, operator, right } = expression;
    verdict = testBinary(expandText(left, shell), operator, expandPattern(right, shell));
  } else {
    runEmbedded(expression, shell);
  }
  return shell.trustsValues ? verdict : undefined;
}

function testUnary(operator: string, text: string): boolean | undefined {
  if (!isKnown(text) || (operator !== "-z" && operator !== "-n")) return undefined;
  return (text === "") === (operator === "-z");
}

function testBinary(text: string, operator: string, pattern: string): boolean | undefined {
  const signs = COMPARISONS.get(operator);
  if (signs)
    return INTEGER.test(text) && INTEGER.test(pattern) ? signs.includes(Math.sign(+text - +pattern)) : undefined;
  const isMatch = ["=", "==", "!="].includes(operator) ? matches(text, pattern) : undefined;
  return isMatch === undefined ? undefined : isMatch === (operator !== "!=");
}
