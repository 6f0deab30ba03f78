import { derivedFrom, hasHole, staysBelow } from "./holes";

/** A standard input. Commands that share one each take up where the last stopped. */
export class Input {
  private cachedHole: string | undefined;
  private isBelow: boolean | undefined;
  private endless: boolean | undefined;
  position = 0;

  constructor(private readonly text: string) {}

  /** Stands for whatever a program we do not know makes of this input. */
  get hole(): string {
    this.cachedHole ??= derivedFrom([this.text]);
    return this.cachedHole;
  }

  /** Whether its lines, as paths, all stay below the folder that they are used in. */
  get staysBelow(): boolean {
    this.isBelow ??= staysBelow(this.text);
    return this.isBelow;
  }

  get exhausted(): boolean {
    return this.position >= this.text.length;
  }

  readAll(): string {
    const rest = this.text.slice(this.position);
    this.position = this.text.length;
    if (rest !== "") return rest;
    // A hole that was read as one line may have stood for more.
    this.endless ??= hasHole(this.text);
    return this.endless ? this.hole : "";
  }

  readUntil(delimiter: string): string {
    const found = this.text.indexOf(delimiter, this.position);
    const end = found < 0 ? this.text.length : found;
    const record = this.text.slice(this.position, end);
    this.position = Math.min(end + 1, this.text.length);
    return record;
  }
}
