/** A sentence from the daemon, which puts commands and settings between backticks. */
export function Prose({ text }: { text: string }) {
  const parts = text.split(/`([^`]+)`/).map((part, index) => {
    const wasQuoted = index % 2 === 1;
    return wasQuoted ? <code key={index}>{part}</code> : part;
  });
  return <>{parts}</>;
}
