const BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export const NONE = "–";

export function bytes(count: number, round = Math.round): string {
  const unit = Math.min(Math.floor(Math.log2(Math.max(1, count)) / 10), BYTE_UNITS.length - 1);
  const value = count / 1024 ** unit;
  const steps = unit === 0 || value >= 100 ? 1 : 10;
  return `${round(value * steps) / steps} ${BYTE_UNITS[unit]}`;
}

export function bytesPerSecond(rate: number): string {
  return `${bytes(rate)}/s`;
}

export function compact(value: number): string {
  return COMPACT.format(value);
}

export function latency(seconds: number): string {
  return seconds >= 1 ? `${compact(seconds)} s` : `${compact(seconds * 1000)} ms`;
}

export function whole(count: number): string {
  return count.toLocaleString("en");
}

export function counted(count: number, noun: string): string {
  return `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** Rounds as the command does, to the largest unit that the age has at least two of. */
export function ago(time: string): string {
  const seconds = Math.max(0, (Date.now() - Date.parse(time)) / 1000);
  const units: [number, string][] = [
    [86_400, "d"],
    [3600, "h"],
    [60, "m"],
  ];
  const [length, unit] = units.find(([each]) => seconds >= 2 * each) ?? [1, "s"];
  return `${Math.floor(seconds / length)}${unit} ago`;
}
