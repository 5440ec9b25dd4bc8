import { useEffect, useRef, useState } from "preact/hooks";
import Plot from "uplot";
import type { LoadPoint } from "../api/types";
import { NONE } from "../format";

const HEIGHT = 132;
const SPAN_MIN_SECONDS = 60;

/** A line is broken where samples are further apart. */
const GAP_MILLIS = 30_000;

/** Both have enough contrast in either theme. The style sheet's legend has the same. */
const READ_COLOR = "#3b82f6";
const WRITE_COLOR = "#d9730d";

export interface Measure {
  title: string;
  values: (point: LoadPoint) => [read: number | null, write: number | null];
  format: (value: number) => string;
  /** The top of the axis while nothing happens. */
  idleMax: number;
  /** Whether the axis counts in powers of two. */
  binary?: boolean;
}

function columnsOf(points: LoadPoint[], measure: Measure): Plot.AlignedData {
  const rows = points.flatMap((point, at) => {
    const row = { time: point.time, values: measure.values(point) };
    const before = points[at - 1]?.time ?? point.time;
    return point.time - before > GAP_MILLIS ? [{ time: before + 1, values: [null, null] }, row] : [row];
  });
  return [rows.map((row) => row.time / 1000), rows.map((row) => row.values[0]), rows.map((row) => row.values[1])];
}

/** The least round number that is not below the value, and whose half is round too. */
function roundUp(value: number, binary: boolean): number {
  if (binary) {
    return 2 ** Math.ceil(Math.log2(value));
  }
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 3, 4, 6, 8].find((step) => step * power >= value) ?? 10);
}

function optionsFor(box: HTMLElement, measure: Measure, onCursor: (seconds: number | undefined) => void): Plot.Options {
  const axis: Plot.Axis = {
    stroke: () => getComputedStyle(box).color,
    font: `11px ${getComputedStyle(box).fontFamily}`,
    ticks: { show: false },
  };
  const line = (color: string): Plot.Series => ({
    stroke: color,
    width: 1.75,
    points: { show: false },
  });
  const clock = (seconds: number) => new Date(seconds * 1000).toLocaleTimeString("en-GB");
  return {
    width: box.clientWidth,
    height: HEIGHT,
    padding: [8, 22, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false, y: false } },
    series: [{}, line(READ_COLOR), line(WRITE_COLOR)],
    scales: {
      x: {
        range: (plot) => {
          const end = plot.data[0].at(-1) ?? Date.now() / 1000;
          return [Math.min(plot.data[0][0] ?? end, end - SPAN_MIN_SECONDS), end];
        },
      },
      y: { range: (_plot, _min, max) => [0, roundUp(Math.max(max ?? 0, measure.idleMax), measure.binary ?? false)] },
    },
    axes: [
      { ...axis, size: 24, space: 70, grid: { show: false }, values: (_plot, times) => times.map(clock) },
      {
        ...axis,
        size: 62,
        gap: 6,
        grid: { stroke: "#8885", width: 1 },
        splits: (_plot, _axis, _min, max) => [0, max / 2, max],
        values: (_plot, values) => values.map(measure.format),
      },
    ],
    hooks: { setCursor: [(plot) => onCursor(plot.data[0][plot.cursor.idx ?? -1])] },
  };
}

/** Reads and writes over time. The legend has the newest figures, or those under the pointer. */
export function Chart({ points, measure }: { points: LoadPoint[]; measure: Measure }) {
  const box = useRef<HTMLDivElement>(null);
  const plot = useRef<Plot>();
  const [pointedAt, setPointedAt] = useState<number>();
  useEffect(() => {
    const element = box.current;
    if (!element) {
      return;
    }
    const made = new Plot(optionsFor(element, measure, setPointedAt), [[], [], []], element);
    const sizes = new ResizeObserver(() => made.setSize({ width: element.clientWidth, height: HEIGHT }));
    sizes.observe(element);
    plot.current = made;
    return () => {
      sizes.disconnect();
      made.destroy();
    };
  }, [measure]);
  useEffect(() => plot.current?.setData(columnsOf(points, measure)), [points, measure]);

  const shown = points.find((point) => point.time / 1000 === pointedAt) ?? points.at(-1);
  const [read, write] = (shown ? measure.values(shown) : [null, null]).map((value) =>
    value === null ? NONE : measure.format(value),
  );
  return (
    <figure class="chart">
      <figcaption>
        <h3>{measure.title}</h3>
        <ul class="legend">
          <li>
            <i class="read" />
            Read <b>{read}</b>
          </li>
          <li>
            <i class="write" />
            Write <b>{write}</b>
          </li>
        </ul>
      </figcaption>
      <div ref={box} class="plot" aria-hidden="true" />
    </figure>
  );
}
