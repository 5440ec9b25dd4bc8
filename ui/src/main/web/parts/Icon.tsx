const PATHS = {
  overview: "M4 4h7v9H4zM15 4h5v5h-5zM15 13h5v7h-5zM4 17h7v3H4z",
  volume: "M4 6c0-4 16-4 16 0s-16 4-16 0v12c0 4 16 4 16 0V6M4 12c0 4 16 4 16 0",
  snapshot: "M9 9h11v11H9zM5 15H4V4h11v1",
  pool: "M3 4h18v7H3zM3 13h18v7H3zM7 7.5h.01M7 16.5h.01",
  backup: "M3 4h18v5H3zM5 9v11h14V9M10 13h4",
  activity: "M2 12h4l3-8 6 16 3-8h4",
  good: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M8 12.5l3 3 5-6.5",
  warning: "M12 3.5 22 20H2zM12 10v4M12 17h.01",
  critical: "M8 3h8l5 5v8l-5 5H8l-5-5V8zM12 8v5M12 16h.01",
  notice: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M12 11v5M12 8h.01",
  busy: "M12 3a9 9 0 1 1-9 9",
  close: "M6 6l12 12M18 6 6 18",
};

export type IconName = keyof typeof PATHS;

/** Only an ornament: the text beside it says the same. */
export function Icon({ name }: { name: IconName }) {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
