import { useState } from "preact/hooks";
import { useQuery } from "../../lib/route";
import { QueryField, QueryLines } from "../../ui/fields";
import { EXPERIMENT_SETTINGS } from "./experiment-request";

export function ExperimentFields() {
  const query = useQuery();
  // A link that someone sent must not hide what it changes.
  const [isOpen, setOpen] = useState(EXPERIMENT_SETTINGS.some((name) => query[name]));
  return (
    <details
      class="experiment"
      open={isOpen}
      onToggle={(event) => setOpen(event.currentTarget.open)}
    >
      <summary>Experiment</summary>
      <div class="stack">
        <p class="muted">
          A sweep that overrides, varies or searches is never published or reused. Write one entry
          on each line.
        </p>
        <div class="row fields">
          <QueryField label="Repeats" name="repeats" inputMode="numeric" placeholder="1" size={8} />
          <QueryField label="Image" name="image" placeholder="the recipe's" size={40} />
        </div>
        <div class="row fields">
          <QueryLines label="Variables" name="env" placeholder="NAME=VALUE" />
          <QueryLines label="Engine flags" name="args" placeholder="max-running-requests=64" />
          <QueryLines label="Vary" name="vary" placeholder={"env.NAME=A,B\nimage=A,B"} />
        </div>
        <div class="row fields">
          <QueryLines
            label="Latency targets, in s or tok/s/user"
            name="targets"
            placeholder={"p99_ttft<=1\nmedian_intvty>=50"}
          />
          <QueryField
            label="Search from"
            name="lowest"
            inputMode="numeric"
            placeholder="arm's lowest"
            size={12}
          />
          <QueryField
            label="Search to"
            name="highest"
            inputMode="numeric"
            placeholder="arm's highest"
            size={12}
          />
        </div>
      </div>
    </details>
  );
}
