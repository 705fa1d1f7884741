import { useEffect, useState } from "preact/hooks";
import type { SweepRequest } from "../../api/types";
import { Field } from "../../ui/fields";

export type Rows = NonNullable<SweepRequest["rows"]>;

/** Reads the JSON that InferenceX's generator or changelog planner printed. The daemon checks it. */
export function RowsFile({ onChange }: { onChange: (rows?: Rows) => void }) {
  const [error, setError] = useState<string>();
  useEffect(() => () => onChange(undefined), [onChange]);

  const read = async (file?: File) => {
    setError(undefined);
    onChange(undefined);
    if (!file) return;
    try {
      onChange(JSON.parse(await file.text()) as Rows);
    } catch {
      setError(`${file.name} is not JSON.`);
    }
  };
  return (
    <div class="row fields">
      <Field
        label="The planner's JSON, printed for this revision"
        type="file"
        onChange={(event) => void read(event.currentTarget.files?.[0])}
      />
      {error && <span role="alert">{error}</span>}
    </div>
  );
}
