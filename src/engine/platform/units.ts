const MS_PER = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };
const BYTES_PER = { TB: 1e12, GB: 1e9, MB: 1e6, KB: 1e3, B: 1 };
const LONGEST_MS = 3650 * MS_PER.d;

export const DURATION_PATTERN = /^(\d+(?:\.\d+)?)(ms|s|m|h|d)$/;
export const SIZE_PATTERN = /^(\d+(?:\.\d+)?) ?([KMGTkmgt]?[Bb])$/;
export const DURATION_HINT = "a duration with a unit, such as 90s, 30m, 2h or 7d";

/** Milliseconds, or undefined unless `text` is a positive number with a unit. */
export function parseDuration(text: string): number | undefined {
  const [, amount, unit] = DURATION_PATTERN.exec(text) ?? [];
  const ms = Math.round(Number(amount) * MS_PER[unit as keyof typeof MS_PER]);
  return ms > 0 && ms <= LONGEST_MS ? ms : undefined;
}

export function parseSize(text: string): number | undefined {
  const [, amount, unit] = SIZE_PATTERN.exec(text) ?? [];
  return unit ? Number(amount) * BYTES_PER[unit.toUpperCase() as keyof typeof BYTES_PER] : undefined;
}

export function formatDuration(ms: number): string {
  const [unit, size] = Object.entries(MS_PER).find(([, size]) => ms >= size * (size > 60_000 ? 2 : 1)) ?? ["s", 1000];
  return `${Math.round(ms / size)}${unit}`;
}

export function formatSize(bytes: number): string {
  const [unit, size] = Object.entries(BYTES_PER).find(([, size]) => bytes >= size) ?? ["B", 1];
  return `${Number((bytes / size).toPrecision(3))} ${unit}`;
}

export function timestamp(ms = Date.now()): string {
  return new Date(ms).toISOString();
}

export function isPast(time: string, now = Date.now()): boolean {
  return Date.parse(time) <= now;
}
