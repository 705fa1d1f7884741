// The choice of a comparison's baseline.
import { dayAndTime, joinFacts, plural, shortCommit } from "../../lib/format";
import { setQuery, useQuery } from "../../lib/route";
import { type Option, QueryField, Select } from "../../ui/fields";
import { refOf } from "../sweeps/summary";
import type { Candidate } from "./candidates";

function optionOf({ sweep, sharedRecipes }: Candidate): Option {
  const recipes = sharedRecipes > 0 ? plural(sharedRecipes, "recipe") : "no recipe";
  const text = joinFacts([
    `Sweep ${sweep.id}`,
    refOf(sweep),
    sweep.pr && `PR ${sweep.pr}`,
    sweep.commit && shortCommit(sweep.commit),
    dayAndTime(sweep.created_at),
    sweep.state,
    sweep.published_at && "published",
    sweep.experiment && "experiment",
    `${recipes} in common`,
  ]);
  return [String(sweep.id), text];
}

export function BaselineFields({ candidates }: { candidates: Candidate[] }) {
  const chosen = useQuery().with?.trim() ?? "";
  const options: Option[] = [["", "Last published results"], ...candidates.map(optionOf)];
  const isListed = options.some(([value]) => value === chosen);
  if (!isListed) options.push([chosen, `Sweep ${chosen}`]);
  return (
    <>
      <Select
        long
        label="Baseline"
        value={chosen}
        options={options}
        onChange={(id) => setQuery({ with: id })}
      />
      <QueryField label="Or a sweep's number" name="with" inputMode="numeric" size={14} />
    </>
  );
}
