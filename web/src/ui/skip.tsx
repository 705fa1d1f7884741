import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";

/** With fewer entries, tabbing through them is no burden. */
const MIN_ENTRIES = 12;

interface Props {
  name: string;
  entries: number;
  children: ComponentChildren;
}

/** Lets the keyboard jump over a long list. Its button shows only while it has the focus. */
export function Skippable({ name, entries, children }: Props) {
  const end = useRef<HTMLSpanElement>(null);
  return (
    <div class="skippable">
      {entries >= MIN_ENTRIES && (
        <button type="button" class="skip" onClick={() => end.current?.focus()}>
          Skip {name}
        </button>
      )}
      {children}
      <span ref={end} class="unseen" tabIndex={-1} />
    </div>
  );
}
