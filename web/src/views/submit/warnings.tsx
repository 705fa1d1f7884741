// A dry run's warnings. Hundreds about the recipes' files must not bury one about the request.
import { plural } from "../../lib/format";
import { Prose } from "../../ui/prose";

/** A few are shown at once. */
const MAX_UNFOLDED = 3;

const namesLineOfFile = (warning: string) => /^\S+:\d+:\d+: /.test(warning);

const namesField = (warning: string) => /^warning: (pr|conc): /.test(warning);
const fieldsFirst = (a: string, b: string) => Number(namesField(b)) - Number(namesField(a));

function WarningList({ label, warnings }: { label: string; warnings: string[] }) {
  if (warnings.length === 0) return null;
  return (
    <ul class="notice tone-warn plain warnings" aria-label={label}>
      {warnings.map((warning, index) => (
        <li key={index}>
          <Prose text={warning} />
        </li>
      ))}
    </ul>
  );
}

export function Warnings({ warnings }: { warnings: string[] }) {
  const ofFiles = warnings.filter(namesLineOfFile);
  const ofRequest = warnings.filter((warning) => !namesLineOfFile(warning)).sort(fieldsFirst);
  return (
    <>
      <WarningList label="Warnings" warnings={ofRequest} />
      {ofFiles.length > 0 && (
        <details open={ofFiles.length <= MAX_UNFOLDED}>
          <summary>{plural(ofFiles.length, "warning")} about the recipes' files</summary>
          <WarningList label="In the recipes' files" warnings={ofFiles} />
        </details>
      )}
    </>
  );
}
