import type { LoadSeries } from "../api/types";
import { useLive } from "../api/useLive";
import { bytesPerSecond, compact, latency } from "../format";
import { linkTo } from "../route";
import { Chart, type Measure } from "./Chart";
import { Card, Note } from "./layout";
import { Message } from "./text";

const MEASURES: Measure[] = [
  { title: "IOPS", values: (point) => [point.readIops, point.writeIops], format: compact, idleMax: 10 },
  {
    title: "Bandwidth",
    values: (point) => [point.readBytes, point.writeBytes],
    format: bytesPerSecond,
    idleMax: 2 ** 20,
    binary: true,
  },
  {
    title: "Mean latency",
    // Without a request there is no latency, which is not the same as a latency of zero.
    values: (point) => [point.readIops > 0 ? point.readLatency : null, point.writeIops > 0 ? point.writeLatency : null],
    format: latency,
    idleMax: 0.001,
  },
];

const NO_LOAD: LoadSeries = { points: [], busiest: [], activity: "", gaps: [] };

/** `path` names the series in the API. */
export function Load({ path }: { path: string }) {
  const live = useLive<LoadSeries>(path);
  const series = live.data ?? NO_LOAD;
  const gaps = live.error && !live.data ? [live.error.message] : series.gaps;
  const busiest = series.busiest.length > 0 && (
    <ul class="legend">
      <li>Busiest:</li>
      {series.busiest.map((volume) => (
        <li key={volume.name}>
          <a href={linkTo("volumes", volume.name)}>{volume.claim || volume.name}</a>
        </li>
      ))}
    </ul>
  );
  return (
    <Card title="Load" aside={busiest || (series.activity && <span class="status notice">{series.activity}</span>)}>
      {(series.points.length > 0 || gaps.length === 0) && (
        <div class="charts">
          {MEASURES.map((measure) => (
            <Chart key={measure.title} points={series.points} measure={measure} />
          ))}
        </div>
      )}
      {gaps.map((gap) => (
        <Note key={gap}>
          <Message text={gap} />
        </Note>
      ))}
    </Card>
  );
}
