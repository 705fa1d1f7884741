import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";

export function Heading({ title, children }: { title: string; children?: ComponentChildren }) {
  useEffect(() => {
    document.title = `${title} · sweepd`;
  }, [title]);
  return (
    <div class="row heading">
      <h1>{title}</h1>
      {children}
    </div>
  );
}

export function Section({
  title,
  aside,
  children,
}: {
  title: string;
  aside?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <section class="stack" aria-label={title}>
      <div class="row">
        <h2>{title}</h2>
        {aside}
      </div>
      {children}
    </section>
  );
}

/** One entry of a `dl`. */
export function Fact({ name, children }: { name: string; children: ComponentChildren }) {
  return (
    <div>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}

export function Tabs({
  label,
  tabs,
}: {
  label: string;
  tabs: { name: string; href: string; current: boolean }[];
}) {
  return (
    <nav class="tabs" aria-label={label}>
      {tabs.map(({ name, href, current }) => (
        <a key={name} href={href} aria-current={current ? "page" : undefined}>
          {name}
        </a>
      ))}
    </nav>
  );
}

/** Decoration: the figures that it draws always stand beside it as text. */
export function Bar({ total, parts }: { total: number; parts: { tone: string; value: number }[] }) {
  return (
    <div class="bar" aria-hidden="true">
      {parts.map(
        ({ tone, value }, index) =>
          value > 0 && (
            <span key={index} class={tone} style={{ width: `${(100 * value) / total}%` }} />
          ),
      )}
    </div>
  );
}
