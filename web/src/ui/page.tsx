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

interface SectionProps {
  title: string;
  aside?: ComponentChildren;
  children: ComponentChildren;
}

export function Section({ title, aside, children }: SectionProps) {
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

interface Tab {
  name: string;
  href: string;
  current: boolean;
}

export function Tabs({ label, tabs }: { label: string; tabs: Tab[] }) {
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

/** Hidden from screen readers, since its figures are always beside it as text. */
export function Bar({ total, parts }: { total: number; parts: { tone: string; value: number }[] }) {
  const widthOf = (value: number) => `${(100 * value) / total}%`;
  return (
    <div class="bar" aria-hidden="true">
      {parts.map(
        ({ tone, value }, index) =>
          value > 0 && <span key={index} class={tone} style={{ width: widthOf(value) }} />,
      )}
    </div>
  );
}
