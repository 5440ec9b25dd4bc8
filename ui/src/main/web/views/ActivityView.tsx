import { useContext } from "preact/hooks";
import { JobLine } from "../actions/Toasts";
import { ClusterContext } from "../api/cluster";
import { Empty, Header } from "../parts/layout";
import { Age } from "../parts/text";

/** The actions that were started from this page, in any of its tabs. */
export function ActivityView() {
  const { jobs } = useContext(ClusterContext);
  return (
    <>
      <Header title="Activity" />
      <div class="card">
        {jobs.length === 0 ? (
          <Empty icon="activity" title="No actions yet">
            <p>What you start on this page shows here, with its progress and its result.</p>
          </Empty>
        ) : (
          <ul class="jobs">
            {jobs.map((job) => (
              <li key={job.id}>
                <JobLine job={job} />
                <Age time={job.startedAt} />
              </li>
            ))}
          </ul>
        )}
      </div>
    </>
  );
}
