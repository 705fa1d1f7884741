// The loading, error and empty states that every view shares.
import type { ComponentChildren } from "preact";
import type { ApiError } from "../api/client";
import { connection } from "../api/events";
import type { Resource } from "../api/resource";
import { useStore } from "../lib/store";

export function Problem({ error, onRetry }: { error: ApiError; onRetry?: () => void }) {
  const { message, causes } = error;
  const hasSeveralCauses = causes.length > 1;
  // With several causes, the message only repeats the first of them.
  const summary = hasSeveralCauses
    ? `The request was refused for ${causes.length} reasons:`
    : message;
  return (
    <div class="notice tone-bad" role="alert">
      <p class="verbatim">{summary}</p>
      {hasSeveralCauses && (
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

interface LoadProps<T> {
  from: Resource<T>;
  children: (data: T) => ComponentChildren;
}

export function Load<T>({ from, children }: LoadProps<T>) {
  const { data, error, reload } = from;
  const isOffline = useStore(connection) === "lost";
  const hasData = data !== undefined;
  // The page's banner already says that old data is shown.
  const bannerExplains = isOffline && hasData;
  const content = () => {
    if (hasData) return children(data);
    return error ? null : <Loading />;
  };
  return (
    <>
      {error && !bannerExplains && <Problem error={error} onRetry={reload} />}
      {content()}
    </>
  );
}
