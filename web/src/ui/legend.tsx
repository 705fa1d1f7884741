import type { ComponentChildren } from "preact";
import { toggled } from "../lib/collections";
import { setQuery, useQuery } from "../lib/route";
import { Marker } from "./chart";
import { Skippable } from "./skip";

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
  /** Explains the chart's other marks. */
  children?: ComponentChildren;
}

/** The address lists the unticked entries with commas between them. */
const nameInAddress = ({ id }: LegendEntry) => id.replaceAll(",", " ");

/** The entries that are ticked in the legend. */
export function useTicked<T extends LegendEntry>(entries: T[]): T[] {
  const hidden = useQuery().hide?.split(",") ?? [];
  return entries.filter((entry) => !hidden.includes(nameInAddress(entry)));
}

export function Legend({ label, entries, children }: Props) {
  const ticked = useTicked(entries);
  const hidden = entries.filter((entry) => !ticked.includes(entry));
  const someAreHidden = hidden.length > 0;
  const hide = (unticked: LegendEntry[]) => setQuery({ hide: unticked.map(nameInAddress).join() });
  const toggleAll = () => hide(someAreHidden ? [] : entries);
  return (
    <Skippable name="the legend" entries={entries.length}>
      <div class="legend" role="group" aria-label={label}>
        <div class="row">
          {children}
          <button class="link push" onClick={toggleAll}>
            {someAreHidden ? "Show all" : "Hide all"}
          </button>
        </div>
        {entries.map((entry) => (
          <label key={entry.id} class="check">
            <input
              type="checkbox"
              checked={ticked.includes(entry)}
              onChange={() => hide(toggled(hidden, entry))}
            />
            <Marker style={entry.style} />
            <span>
              {entry.name}
              <small>{entry.detail}</small>
            </span>
          </label>
        ))}
      </div>
    </Skippable>
  );
}
