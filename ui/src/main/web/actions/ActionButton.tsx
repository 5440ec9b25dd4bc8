import { useContext } from "preact/hooks";
import { ClusterContext } from "../api/cluster";
import { type ActionForm, OpenFormContext } from "./form";

interface Props {
  form: ActionForm;
  /** What tells this button from those of the same verb in other rows. */
  of?: string;
  primary?: boolean;
  small?: boolean;
}

/** Opens the form's dialog. There is no button for what the user may not do. */
export function ActionButton({ form, of, primary, small }: Props) {
  const { actions } = useContext(ClusterContext);
  const open = useContext(OpenFormContext);
  const classes = ["button", primary && "primary", small && "small", form.losesData && "risky"];
  return !actions.includes(form.action) ? null : (
    <button
      type="button"
      class={classes.filter(Boolean).join(" ")}
      aria-label={of && `${form.verb} ${of}`}
      onClick={() => open(form)}
    >
      {form.verb}
    </button>
  );
}
