import type { Page, SnapshotRow } from "../api/types";
import { useLive } from "../api/useLive";
import { counted } from "../format";
import { Search } from "../parts/filters";
import { Empty, Header, LoadedView } from "../parts/layout";
import { SnapshotTable } from "../parts/SnapshotTable";
import { type Route, withQuery } from "../route";

/** All snapshots, also those whose volume is deleted. */
export function SnapshotsView({ route: { parameters } }: { route: Route }) {
  const live = useLive<Page<SnapshotRow>>(withQuery("snapshots", parameters));
  const show = (page: Page<SnapshotRow>) => (
    <>
      <Header title="Snapshots" />
      <div class="card">
        <div class="toolbar">
          <Search label="Search by name, volume or claim" value={parameters.search} />
          <span class="muted" role="status">
            {counted(page.matching, "snapshot")}
          </span>
        </div>
        {page.matching > 0 ? (
          <SnapshotTable page={page} sort={parameters.sort} volumes />
        ) : (
          <Empty icon="snapshot" title={parameters.search ? "No snapshot matches" : "No snapshots yet"}>
            <p>A snapshot keeps a volume's content at one instant. Take one in the volume's view.</p>
          </Empty>
        )}
      </div>
    </>
  );
  return <LoadedView title="Snapshots" live={live} show={show} />;
}
