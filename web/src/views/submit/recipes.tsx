import { useState } from "preact/hooks";
import { useResource } from "../../api/resource";
import type { List, Recipe } from "../../api/types";
import { matchesWords, toggled, unique } from "../../lib/collections";
import { count, joinFacts } from "../../lib/format";
import { withQuery } from "../../lib/route";
import { Field } from "../../ui/fields";
import { Empty, Load } from "../../ui/load";
import { Skippable } from "../../ui/skip";

interface Props {
  revision?: string;
  chosen: string[];
  onChange: (keys: string[]) => void;
}

interface ChoiceProps {
  recipe: Recipe;
  checked: boolean;
  onToggle: () => void;
}

function Choice({ recipe, checked, onToggle }: ChoiceProps) {
  const { key, model, framework, precision, runner, multinode, served } = recipe;
  // A link may have chosen a recipe that no pool serves, and it must be possible to untick it.
  const canToggle = served || checked;
  const facts = joinFacts([
    model,
    framework,
    precision,
    runner,
    multinode && "multi-node",
    !served && "no pool serves this runner",
  ]);
  return (
    <label class="check">
      <input type="checkbox" checked={checked} disabled={!canToggle} onChange={onToggle} />
      <span>
        {key}
        <small>{facts}</small>
      </span>
    </label>
  );
}

function Choices({ recipes, chosen, onChange }: Omit<Props, "revision"> & { recipes: Recipe[] }) {
  const [filter, setFilter] = useState("");
  const matchesFilter = ({ key, model, framework, runner }: Recipe) =>
    matchesWords(filter, [key, model, framework, runner]);
  const servedFirst = (a: Recipe, b: Recipe) => Number(b.served) - Number(a.served);
  const shown = recipes.filter(matchesFilter).sort(servedFirst);
  const unknown = chosen.filter((key) => !recipes.some((recipe) => recipe.key === key));
  const emptyNote = recipes.length > 0 ? "No recipe matches." : "This revision has no recipes.";
  const selectShown = () => {
    const servedKeys = shown.filter((recipe) => recipe.served).map((recipe) => recipe.key);
    onChange(unique([...chosen, ...servedKeys]));
  };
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
        <button type="button" onClick={selectShown}>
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
        <Empty>{emptyNote}</Empty>
      ) : (
        <Skippable name="the recipes" entries={shown.length}>
          <div class="card recipes" role="group" aria-label="Recipes to run">
            {shown.map((recipe) => (
              <Choice
                key={recipe.key}
                recipe={recipe}
                checked={chosen.includes(recipe.key)}
                onToggle={() => onChange(toggled(chosen, recipe.key))}
              />
            ))}
          </div>
        </Skippable>
      )}
    </>
  );
}

export function RecipePicker({ revision, ...choice }: Props) {
  const recipes = useResource<List<Recipe>>(withQuery("recipes", { ref: revision }));
  return (
    <div class="stack picker">
      <Load from={recipes}>{({ items }) => <Choices recipes={items} {...choice} />}</Load>
    </div>
  );
}
