import { useEffect, useRef } from "preact/hooks";
import { setParameters } from "../route";

const SEARCH_CHARS_MAX = 200;

/** The slash key leads here from anywhere in the view. */
export function Search({ label, value = "" }: { label: string; value: string | undefined }) {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const focus = (event: KeyboardEvent) => {
      if (event.key === "/" && event.target instanceof Element && !event.target.closest("input, select, dialog")) {
        event.preventDefault();
        input.current?.focus();
      }
    };
    addEventListener("keydown", focus);
    return () => removeEventListener("keydown", focus);
  }, []);
  return (
    <input
      ref={input}
      type="search"
      aria-label={label}
      aria-keyshortcuts="/"
      placeholder={label}
      maxLength={SEARCH_CHARS_MAX}
      value={value}
      onInput={(event) => setParameters({ search: event.currentTarget.value })}
    />
  );
}

interface FilterProps {
  label: string;
  parameter: string;
  value: string | undefined;
  choices: string[];
}

export function Filter({ label, parameter, value = "", choices }: FilterProps) {
  return (
    <select
      aria-label={label}
      value={value}
      onChange={(event) => setParameters({ [parameter]: event.currentTarget.value })}
    >
      <option value="">Any {label.toLowerCase()}</option>
      {(value === "" || choices.includes(value) ? choices : [value, ...choices]).map((choice) => (
        <option key={choice} value={choice}>
          {choice}
        </option>
      ))}
    </select>
  );
}
