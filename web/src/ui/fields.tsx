// Labelled form controls. The `Query` ones keep their value in the address.
import type { InputHTMLAttributes, TargetedEvent } from "preact";
import { useEffect, useId, useRef, useState } from "preact/hooks";
import { type Query, setQuery, useQuery } from "../lib/route";

const TYPING_PAUSE_MS = 250;

type FieldProps = { label: string } & InputHTMLAttributes<HTMLInputElement>;

export function Field({ label, ...input }: FieldProps) {
  return (
    <label class="field">
      <span>{label}</span>
      <input autocomplete="off" autocapitalize="off" spellcheck={false} {...input} />
    </label>
  );
}

interface CheckProps {
  label: string;
  checked: boolean;
  onChange: (checked: boolean) => void;
}

export function Check({ label, checked, onChange }: CheckProps) {
  return (
    <label class="check">
      <input
        type="checkbox"
        checked={checked}
        onChange={(event) => onChange(event.currentTarget.checked)}
      />
      {label}
    </label>
  );
}

export type Option = readonly [value: string, text: string];

interface SelectProps {
  label: string;
  value: string;
  options: Option[];
  onChange: (value: string) => void;
  /** Takes a whole line on a phone. */
  long?: boolean;
}

export function Select({ label, value, options, onChange, long }: SelectProps) {
  const id = useId();
  return (
    <div class={long ? "field long" : "field"}>
      <label for={id}>{label}</label>
      <select id={id} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
        {options.map(([option, text]) => (
          <option key={option} value={option}>
            {text}
          </option>
        ))}
      </select>
    </div>
  );
}

interface QueryFieldProps extends FieldProps {
  name: string;
  /** The settings that a new value makes meaningless, such as a page's cursor. */
  resets?: Query;
}

type Edit = TargetedEvent<HTMLInputElement | HTMLTextAreaElement>;

/** The props of a control whose text reaches the address after a pause in typing. */
function useQueryText(name: string, resets?: Query) {
  const stored = useQuery()[name] ?? "";
  const [draft, setDraft] = useState<string>();
  const timer = useRef<number>();
  useEffect(() => () => clearTimeout(timer.current), []);

  const commit = (value: string) => {
    clearTimeout(timer.current);
    setDraft(undefined);
    if (value !== stored) setQuery({ ...resets, [name]: value });
  };
  const commitAfterPause = (value: string) => {
    clearTimeout(timer.current);
    setDraft(value);
    timer.current = setTimeout(() => commit(value), TYPING_PAUSE_MS);
  };
  return {
    value: draft ?? stored,
    onInput: (event: Edit) => commitAfterPause(event.currentTarget.value),
    onChange: (event: Edit) => commit(event.currentTarget.value),
  };
}

export function QueryField({ name, resets, ...field }: QueryFieldProps) {
  return <Field {...field} {...useQueryText(name, resets)} />;
}

interface QueryLinesProps {
  label: string;
  name: string;
  placeholder: string;
}

export function QueryLines({ label, name, placeholder }: QueryLinesProps) {
  const id = useId();
  return (
    <div class="field long grow">
      <label for={id}>{label}</label>
      <textarea
        id={id}
        rows={2}
        placeholder={placeholder}
        autocapitalize="off"
        spellcheck={false}
        {...useQueryText(name)}
      />
    </div>
  );
}

export function QueryCheck({ name, label }: { name: string; label: string }) {
  const query = useQuery();
  const onChange = (checked: boolean) => setQuery({ [name]: checked ? "yes" : null });
  return <Check label={label} checked={Boolean(query[name])} onChange={onChange} />;
}
