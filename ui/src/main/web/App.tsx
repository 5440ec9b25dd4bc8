import { useCallback, useContext, useEffect, useRef, useState } from "preact/hooks";
import { ActionDialog } from "./actions/ActionDialog";
import { type ActionForm, OpenFormContext } from "./actions/form";
import { Toasts } from "./actions/Toasts";
import { ClusterContext, UNKNOWN_CLUSTER } from "./api/cluster";
import type { Heartbeat, Job } from "./api/types";
import { refreshAll, useLive } from "./api/useLive";
import { Icon } from "./parts/Icon";
import { Empty, Header } from "./parts/layout";
import { Message } from "./parts/text";
import { type Route, useRoute } from "./route";
import { Sidebar } from "./Sidebar";
import { ActivityView } from "./views/ActivityView";
import { OverviewView } from "./views/OverviewView";
import { PoliciesView } from "./views/PoliciesView";
import { PolicyView } from "./views/PolicyView";
import { PoolsView } from "./views/PoolsView";
import { PoolView } from "./views/PoolView";
import { SnapshotsView } from "./views/SnapshotsView";
import { VolumesView } from "./views/VolumesView";
import { VolumeView } from "./views/VolumeView";

const TOASTS_MAX = 3;

function View({ route }: { route: Route }) {
  switch (route.section) {
    case "":
      return <OverviewView route={route} />;
    case "volumes":
      return route.name ? <VolumeView route={route} /> : <VolumesView route={route} />;
    case "snapshots":
      return <SnapshotsView route={route} />;
    case "pools":
      return route.name ? <PoolView route={route} /> : <PoolsView />;
    case "policies":
      return route.name ? <PolicyView route={route} /> : <PoliciesView />;
    case "activity":
      return <ActivityView />;
    default:
      return (
        <>
          <Header title="Not found" />
          <div class="card">
            <Empty icon="warning" title="There is no such view">
              <a href="#/">Go to the overview</a>
            </Empty>
          </div>
        </>
      );
  }
}

function Banners() {
  const { outage, seenAt, warnings } = useContext(ClusterContext);
  return (
    <>
      {outage && (
        <div class="callout critical outage" role="alert">
          <Icon name="critical" />
          <div>
            <p>
              <strong>{seenAt ? "Lost the cluster." : "Cannot read the cluster."}</strong>{" "}
              {seenAt ? "This is its last known state, and the page keeps trying." : "The page keeps trying."}
            </p>
            <p>
              <Message text={outage} />
            </p>
          </div>
        </div>
      )}
      {warnings.length > 0 && (
        <details class="callout notice">
          <summary>Some things could not be read, so problems may be missing here</summary>
          {warnings.map((warning) => (
            <p key={warning}>{warning}</p>
          ))}
        </details>
      )}
    </>
  );
}

export function App() {
  const route = useRoute();
  const heartbeat = useLive<Heartbeat>("cluster");
  const known = heartbeat.data ?? UNKNOWN_CLUSTER;
  const cluster = heartbeat.error ? { ...known, outage: heartbeat.error.message } : known;
  const [form, setForm] = useState<ActionForm>();
  const [toasted, setToasted] = useState<number[]>([]);
  const dismiss = useCallback((id: number) => setToasted((ids) => ids.filter((each) => each !== id)), []);
  const toast = (job: Job) => {
    setToasted((ids) => [...ids, job.id].slice(-TOASTS_MAX));
    refreshAll();
  };

  // As after a page load, a new view is read and tabbed through from its top.
  const main = useRef<HTMLElement>(null);
  const view = `${route.section}/${route.name}`;
  const shownView = useRef(view);
  useEffect(() => {
    if (shownView.current !== view) {
      shownView.current = view;
      main.current?.focus({ preventScroll: true });
      scrollTo(0, 0);
    }
  }, [view]);

  return (
    <ClusterContext.Provider value={cluster}>
      <OpenFormContext.Provider value={setForm}>
        <button type="button" class="button skip" onClick={() => main.current?.focus()}>
          Skip to the content
        </button>
        <Sidebar section={route.section} />
        <main ref={main} tabIndex={-1}>
          <Banners />
          <View key={view} route={route} />
        </main>
        {form && <ActionDialog form={form} onClose={() => setForm(undefined)} onLeaveJob={toast} />}
        <Toasts jobs={cluster.jobs.filter((job) => toasted.includes(job.id))} onDismiss={dismiss} />
      </OpenFormContext.Provider>
    </ClusterContext.Provider>
  );
}
