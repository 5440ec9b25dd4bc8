import { createContext } from "preact";

export interface Field {
  name: string;
  label: string;
  hint?: string;
  value?: string;
  optional?: boolean;
  checkbox?: boolean;
  choices?: string[];
  /** Whether the field applies, given the others. One that does not is neither shown nor sent. */
  when?: (values: Record<string, string>) => boolean;
}

/** What a dialog asks for an action. The server checks the values, so that a refusal is the command's own. */
export interface ActionForm {
  action: string;
  /** On the button that opens the dialog, and on the one that submits it. */
  verb: string;
  title: string;
  about?: string;
  fixed?: Record<string, string>;
  fields?: Field[];
  /** The dialog asks the server first what the action would do. A form that loses data always does. */
  preview?: boolean;
  losesData?: boolean;
  /** Where to go afterwards, since the view's resource is gone. */
  leaveTo?: string;
}

export const OpenFormContext = createContext<(form: ActionForm) => void>(() => {});

export const SIZE_HINT = "Such as 500Mi, 10Gi or 2Ti.";

export function replicasField(value: number): Field {
  return {
    name: "replicas",
    label: "Replicas",
    hint: "Each copy is kept on its own node. With only one, the data is lost with that node's disk.",
    value: String(value),
    choices: ["1", "2", "3", "4", "5"],
  };
}

/** For a new volume. With parity, the number of replicas follows from it. */
export const REDUNDANCY_FIELDS: Field[] = [
  { ...replicasField(3), when: (values) => !values.parity },
  {
    name: "parity",
    label: "Parity",
    hint: "Such as 4+2, to keep shards on six nodes instead of whole copies.",
    optional: true,
  },
];
