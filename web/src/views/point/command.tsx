import { useResource } from "../../api/resource";
import type { Command, Variables } from "../../api/types";
import { shellWord } from "../../lib/format";
import { Load } from "../../ui/load";

function exportLines(env: Variables): string[] {
  return Object.entries(env).map(([name, value]) => `export ${name}=${shellWord(value)}`);
}

function scriptOf({
  env,
  command,
  argv,
}: {
  env: Variables;
  command: string;
  argv?: string[];
}): string[] {
  return [...exportLines(env), argv ? argv.map(shellWord).join(" ") : command];
}

function Block({ title, lines }: { title: string; lines: string[] }) {
  if (lines.length === 0) return null;
  return (
    <div>
      <h3>{title}</h3>
      <pre>{lines.join("\n")}</pre>
    </div>
  );
}

function Blocks({ command }: { command: Command }) {
  const { sbatch, container, services, steps, env, recipe, files = {} } = command;
  const stepTitle = (index: number) => (steps.length > 1 ? `Step ${index + 1}` : "Run");
  return (
    <div class="card padded stack">
      <Block title="Recipe" lines={recipe ? [recipe] : []} />
      <Block title="sbatch arguments" lines={sbatch.map(shellWord)} />
      {container && (
        <Block
          title={`Container (${container.kind})`}
          lines={[container.image, ...container.mounts]}
        />
      )}
      {Object.entries(files).map(([path, text]) => (
        <Block key={path} title={`File: ${path}`} lines={[text]} />
      ))}
      {services.map((service, index) => (
        <Block key={index} title={`Service: ${service.name}`} lines={scriptOf(service)} />
      ))}
      {steps.map((step, index) => (
        <Block key={index} title={stepTitle(index)} lines={scriptOf(step)} />
      ))}
      <Block title="Environment of every command" lines={exportLines(env)} />
      <small>Secrets are never shown. Ports and devices are chosen on the node.</small>
    </div>
  );
}

export function CommandView({ attemptId }: { attemptId: number }) {
  const attempt = useResource<{ command: Command }>(`attempts/${attemptId}`);
  return <Load from={attempt}>{({ command }) => <Blocks command={command} />}</Load>;
}
