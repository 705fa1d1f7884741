// The loading, error and empty states that every view shares.
import type { ComponentChildren } from "preact";
import type { ApiError } from "../api/client";
import { connection } from "../api/events";
import type { Resource } from "../api/resource";
import { useStore } from "../lib/store";

export function Problem({ error, onRetry }: { error: ApiError; onRetry?: () => void }) {
  // With several causes, the message only repeats the first of them.
  const { message, causes } = error;
  return (
    <div class="notice tone-bad" role="alert">
      <p class="verbatim">
        {causes.length > 1 ? `The request was refused for ${causes.length} reasons:` : message}
      </p>
      {causes.length > 1 && (
        <ul class="causes">
          {causes.map((cause, index) => (
            <li key={index}>{cause}</li>
          ))}
        </ul>
      )}
      {onRetry && <button onClick={onRetry}>Try again</button>}
    </div>
  );
}

export const Loading = () => (
  <p class="empty loading" role="status">
    Loading…
  </p>
);

export const Empty = ({ children }: { children: ComponentChildren }) => (
  <p class="empty">{children}</p>
);

export function Load<T>({
  from,
  children,
}: {
  from: Resource<T>;
  children: (data: T) => ComponentChildren;
}) {
  const { data, error, reload } = from;
  // The page's banner already says that old data is shown.
  const explained = useStore(connection) === "lost" && data !== undefined;
  return (
    <>
      {error && !explained && <Problem error={error} onRetry={reload} />}
      {data === undefined ? !error && <Loading /> : children(data)}
    </>
  );
}
