import { useResource } from "../../api/resource";
import type { Command, Variables } from "../../api/types";
import { shellWord } from "../../lib/format";
import { Load } from "../../ui/load";

const assignments = (env: Variables | null) =>
  Object.entries(env ?? {}).map(([name, value]) => `export ${name}=${shellWord(value)}`);

function Block({ title, lines }: { title: string; lines: string[] }) {
  if (lines.length === 0) return null;
  return (
    <div>
      <h3>{title}</h3>
      <pre>{lines.join("\n")}</pre>
    </div>
  );
}

export function CommandView({ attemptId }: { attemptId: number }) {
  return (
    <Load from={useResource<{ command: Command }>(`attempts/${attemptId}`)}>
      {({ command: { sbatch, container, services, steps, env } }) => (
        <div class="card padded stack">
          <Block title="sbatch arguments" lines={(sbatch ?? []).map(shellWord)} />
          {container && (
            <Block
              title={`Container (${container.kind})`}
              lines={[container.image, ...(container.mounts ?? [])]}
            />
          )}
          {services.map((service, index) => (
            <Block
              key={index}
              title={`Service: ${service.name}`}
              lines={[...assignments(service.env), service.command]}
            />
          ))}
          {steps.map((step, index) => (
            <Block
              key={index}
              title={steps.length > 1 ? `Step ${index + 1}` : "Run"}
              lines={[...assignments(step.env), step.command]}
            />
          ))}
          <Block title="Environment of every command" lines={assignments(env)} />
          <small>Secrets are never shown. Ports and devices are chosen on the node.</small>
        </div>
      )}
    </Load>
  );
}
