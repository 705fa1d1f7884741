import type { ComponentChildren } from "preact";
import { toggled } from "../lib/collections";
import { Marker } from "./chart";

export interface LegendEntry {
  id: string;
  name: string;
  detail: string;
  /** Picks the colour and the shape. */
  style: number;
}

interface Props {
  label: string;
  entries: LegendEntry[];
  hidden: string[];
  onChange: (hidden: string[]) => void;
  /** Explains the chart's other marks. */
  children?: ComponentChildren;
}

export function Legend({ label, entries, hidden, onChange, children }: Props) {
  const someAreHidden = hidden.length > 0;
  const toggleAll = () => onChange(someAreHidden ? [] : entries.map(({ id }) => id));
  return (
    <div class="legend" role="group" aria-label={label}>
      <div class="row">
        {children}
        <button class="link push" onClick={toggleAll}>
          {someAreHidden ? "Show all" : "Hide all"}
        </button>
      </div>
      {entries.map(({ id, name, detail, style }) => (
        <label key={id} class="check">
          <input
            type="checkbox"
            checked={!hidden.includes(id)}
            onChange={() => onChange(toggled(hidden, id))}
          />
          <Marker style={style} />
          <span>
            {name}
            <small>{detail}</small>
          </span>
        </label>
      ))}
    </div>
  );
}
