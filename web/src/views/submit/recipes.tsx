import { useState } from "preact/hooks";
import { useResource } from "../../api/resource";
import type { List, Recipe } from "../../api/types";
import { matchesWords, unique } from "../../lib/collections";
import { count } from "../../lib/format";
import { withQuery } from "../../lib/route";
import { Field } from "../../ui/fields";
import { Empty, Load } from "../../ui/load";

interface Props {
  revision?: string;
  chosen: string[];
  onChange: (keys: string[]) => void;
}

function Choices({ recipes, chosen, onChange }: Omit<Props, "revision"> & { recipes: Recipe[] }) {
  const [filter, setFilter] = useState("");
  const shown = recipes
    .filter((recipe) =>
      matchesWords(filter, [recipe.key, recipe.model, recipe.framework, recipe.runner]),
    )
    .sort((a, b) => Number(b.served) - Number(a.served));
  const unknown = chosen.filter((key) => !recipes.some((recipe) => recipe.key === key));
  const toggle = (key: string) =>
    onChange(chosen.includes(key) ? chosen.filter((other) => other !== key) : [...chosen, key]);
  return (
    <>
      <div class="row fields">
        <Field
          label="Filter recipes"
          type="search"
          size={28}
          value={filter}
          onInput={(event) => setFilter(event.currentTarget.value)}
        />
        <button
          type="button"
          onClick={() =>
            onChange(
              unique([
                ...chosen,
                ...shown.filter((recipe) => recipe.served).map((recipe) => recipe.key),
              ]),
            )
          }
        >
          Select shown
        </button>
        <button type="button" onClick={() => onChange([])}>
          Clear
        </button>
        <span class="muted push" role="status">
          {count(chosen.length)} of {count(recipes.length)} selected
        </span>
      </div>
      {unknown.length > 0 && (
        <p class="notice tone-warn">
          Selected, but not a recipe of this revision: {unknown.join(", ")}
        </p>
      )}
      {shown.length === 0 ? (
        <Empty>{recipes.length > 0 ? "No recipe matches." : "This revision has no recipes."}</Empty>
      ) : (
        <div class="card recipes" role="group" aria-label="Recipes to run">
          {shown.map(({ key, model, framework, precision, runner, multinode, served }) => (
            <label key={key} class="check">
              <input
                type="checkbox"
                checked={chosen.includes(key)}
                disabled={!served && !chosen.includes(key)}
                onChange={() => toggle(key)}
              />
              <span>
                {key}
                <small>
                  {[
                    model,
                    framework,
                    precision,
                    runner,
                    multinode && "multi-node",
                    !served && "no pool serves this runner",
                  ]
                    .filter(Boolean)
                    .join(" · ")}
                </small>
              </span>
            </label>
          ))}
        </div>
      )}
    </>
  );
}

export function RecipePicker({ revision, ...choice }: Props) {
  return (
    <Load from={useResource<List<Recipe>>(withQuery("recipes", { ref: revision }))}>
      {({ items }) => <Choices recipes={items} {...choice} />}
    </Load>
  );
}
