import { useContext, useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { ClusterContext } from "../api/cluster";
import { asApiError, request } from "../api/request";
import type { Job, Plan } from "../api/types";
import { refreshAll } from "../api/useLive";
import { Icon } from "../parts/Icon";
import { Message } from "../parts/text";
import { FieldInput } from "./FieldInput";
import type { ActionForm, Field } from "./form";

interface Props {
  form: ActionForm;
  onClose: () => void;
  /** Gets a job that the dialog no longer shows, unless it has shown its refusal. */
  onLeaveJob: (job: Job) => void;
}

/** Asks for an action's values, starts it and shows its progress. After a refusal, the values can be corrected. */
export function ActionDialog({ form, onClose, onLeaveJob }: Props) {
  const { jobs } = useContext(ClusterContext);
  const dialog = useRef<HTMLDialogElement>(null);
  const [values, setValues] = useState<Record<string, string>>(() =>
    Object.fromEntries((form.fields ?? []).map((field) => [field.name, field.value ?? ""])),
  );
  const [plan, setPlan] = useState<Plan>();
  const [sending, setSending] = useState(false);
  const [started, setStarted] = useState<Job>();
  const [error, setError] = useState("");

  const needsPlan = Boolean(form.losesData || form.preview);
  const job = started && (jobs.find((each) => each.id === started.id) ?? started);
  const running = sending || job?.state === "RUNNING";
  const refusal = job?.state === "FAILED" ? job.message : error;
  const confirmation: Field[] = plan?.nameToType
    ? [{ name: "confirm", label: `Type ${plan.nameToType} to go ahead` }]
    : [];
  const fields = [...(form.fields ?? []).filter((field) => field.when?.(values) ?? true), ...confirmation];
  const ready = !running && (!needsPlan || (plan !== undefined && plan.nameToType === (values.confirm ?? "").trim()));

  useLayoutEffect(() => dialog.current?.showModal(), []);
  useEffect(() => {
    if (needsPlan) {
      request<Plan>(`actions/${form.action}/plan`, form.fixed ?? {}).then(setPlan, (failure: unknown) =>
        setError(asApiError(failure).message),
      );
    }
  }, [form, needsPlan]);
  useLayoutEffect(() => {
    if (plan) {
      dialog.current?.querySelector("input")?.focus();
    }
  }, [plan]);
  useEffect(() => {
    if (job?.state === "DONE") {
      dialog.current?.close();
      if (form.leaveTo) {
        location.hash = form.leaveTo;
      }
    }
  }, [job?.state, form]);

  // In a long form, a refusal would be out of sight.
  useLayoutEffect(() => {
    if (refusal) {
      dialog.current?.scrollTo(0, dialog.current.scrollHeight);
    }
  }, [refusal]);

  const closed = () => {
    if (job && job.state !== "FAILED") {
      onLeaveJob(job);
    }
    onClose();
  };

  const submit = async (event: Event) => {
    event.preventDefault();
    if (!ready) {
      return;
    }
    setSending(true);
    setStarted(undefined);
    setError("");
    try {
      const typed = Object.fromEntries(fields.map((field) => [field.name, values[field.name] ?? ""]));
      const begun = await request<Job>(`actions/${form.action}`, { ...form.fixed, ...typed, uids: plan?.uids ?? "" });
      (dialog.current?.open ? setStarted : onLeaveJob)(begun);
      refreshAll();
    } catch (failure) {
      setError(asApiError(failure).message);
    }
    setSending(false);
  };

  return (
    <dialog ref={dialog} aria-labelledby="dialog-title" onClose={closed}>
      <form onSubmit={submit}>
        <h2 id="dialog-title">{form.title}</h2>
        {form.about && <p class="muted">{form.about}</p>}
        {plan?.consequence && (
          <p class={`callout ${form.losesData ? "warning" : "notice"}`}>
            <Icon name={form.losesData ? "warning" : "notice"} />
            <Message text={plan.consequence} />
          </p>
        )}
        {fields.map((field) => (
          <FieldInput
            key={field.name}
            field={field}
            value={values[field.name] ?? ""}
            onChange={(value) => setValues((others) => ({ ...others, [field.name]: value }))}
          />
        ))}
        {refusal && (
          <p class="callout critical" role="alert">
            <Icon name="critical" />
            <Message text={refusal} />
          </p>
        )}
        {(running || (needsPlan && !plan && !refusal)) && (
          <p class="callout notice" role="status">
            <Icon name="busy" />
            <Message text={job?.message || (running ? "Working…" : "Checking…")} />
          </p>
        )}
        <div class="buttons">
          <button type="button" class="button" onClick={() => dialog.current?.close()}>
            {running ? "Continue in background" : "Cancel"}
          </button>
          <button type="submit" class={`button ${form.losesData ? "danger" : "primary"}`} aria-disabled={!ready}>
            {form.verb}
          </button>
        </div>
      </form>
    </dialog>
  );
}
