import type { Field } from "./form";

const VALUE_CHARS_MAX = 1024;

export function FieldInput({
  field,
  value,
  onChange,
}: {
  field: Field;
  value: string;
  onChange: (value: string) => void;
}) {
  const id = `field-${field.name}`;
  if (field.checkbox) {
    return (
      <label class="checkbox">
        <input
          type="checkbox"
          name={field.name}
          checked={value === "true"}
          onChange={(event) => onChange(String(event.currentTarget.checked))}
        />
        {field.label}
      </label>
    );
  }
  const common = { id, name: field.name, value, "aria-describedby": field.hint && `${id}-hint` };
  return (
    <div class="field">
      <label for={id}>
        {field.label}
        {field.optional && <span> (optional)</span>}
      </label>
      {field.choices ? (
        <select {...common} onChange={(event) => onChange(event.currentTarget.value)}>
          {field.choices.map((choice) => (
            <option key={choice} value={choice}>
              {choice}
            </option>
          ))}
        </select>
      ) : (
        <input
          {...common}
          type="text"
          required={!field.optional}
          maxLength={VALUE_CHARS_MAX}
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
          onInput={(event) => onChange(event.currentTarget.value)}
        />
      )}
      {field.hint && <small id={`${id}-hint`}>{field.hint}</small>}
    </div>
  );
}
