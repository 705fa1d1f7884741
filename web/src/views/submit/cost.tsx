// The options that bound or add to a sweep's GPU time.
import { QueryCheck, QueryField } from "../../ui/fields";
import { Section } from "../../ui/page";

export function CostFields() {
  return (
    <Section title="Cost">
      <div class="row fields">
        <QueryField
          label="Budget in GPU-hours"
          name="max-gpu-hours"
          inputMode="decimal"
          pattern="[0-9]*\.?[0-9]+"
          title="A number above 0. The sweep is cancelled once it has spent this."
          placeholder="none"
          size={18}
        />
        <QueryField
          label="Hold first failed job for"
          name="hold"
          title="It keeps its GPUs this long, for sweepd shell."
          placeholder="30m, up to 4h"
          size={22}
        />
      </div>
      <QueryCheck name="if-changed" label="Run only the points that have no recent result" />
    </Section>
  );
}
