import { useEffect } from "preact/hooks";
import type { Job } from "../api/types";
import { Icon } from "../parts/Icon";
import { Message } from "../parts/text";

const SUCCESS_SHOWN_MILLIS = 8000;

export function JobLine({ job }: { job: Job }) {
  const [tone, icon, word] = (
    {
      RUNNING: ["notice", "busy", "Running"],
      DONE: ["good", "good", "Done"],
      FAILED: ["critical", "critical", "Failed"],
    } as const
  )[job.state];
  return (
    <div class={`job ${tone}`}>
      <Icon name={icon} />
      <div>
        <p>
          <span class="unseen">{word}: </span>
          <strong>{job.title}</strong>
        </p>
        <p class="muted">
          <Message text={job.message} />
        </p>
      </div>
    </div>
  );
}

function Toast({ job, onDismiss }: { job: Job; onDismiss: (id: number) => void }) {
  // A failure stays until it is dismissed.
  useEffect(() => {
    const timer = job.state === "DONE" ? setTimeout(onDismiss, SUCCESS_SHOWN_MILLIS, job.id) : 0;
    return () => clearTimeout(timer);
  }, [job.id, job.state, onDismiss]);
  return (
    <div class="toast">
      <JobLine job={job} />
      <button type="button" aria-label={`Dismiss: ${job.title}`} onClick={() => onDismiss(job.id)}>
        <Icon name="close" />
      </button>
    </div>
  );
}

/** The progress and the results of the jobs whose dialogs are closed. */
export function Toasts({ jobs, onDismiss }: { jobs: Job[]; onDismiss: (id: number) => void }) {
  return (
    <section class="toasts" aria-label="Results of actions" aria-live="polite">
      {jobs.map((job) => (
        <Toast key={job.id} job={job} onDismiss={onDismiss} />
      ))}
    </section>
  );
}
