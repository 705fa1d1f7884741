// Buttons that ask something of the daemon.
import type { ComponentChildren, TargetedSubmitEvent } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { type ApiError, asApiError } from "../api/client";
import { changes } from "../api/events";
import { Problem } from "./load";

/** Runs one task at a time. Its button stays enabled, since a disabled one would lose the focus. */
export function useTask() {
  const [state, setState] = useState<{ busy: boolean; error?: ApiError }>({ busy: false });
  const start = (task: () => Promise<unknown>) => {
    if (state.busy) return;
    setState({ busy: true });
    task().then(
      () => setState({ busy: false }),
      (error) => setState({ busy: false, error: asApiError(error) }),
    );
  };
  const clearError = () => setState(({ busy }) => ({ busy }));
  return { ...state, start, clearError };
}

export function TaskButton({
  task,
  children,
}: {
  task: () => Promise<unknown>;
  children: ComponentChildren;
}) {
  const { busy, error, start } = useTask();
  return (
    <>
      <button aria-busy={busy} onClick={() => start(task)}>
        {children}
      </button>
      {error && <Problem error={error} />}
    </>
  );
}

interface ActionProps {
  label: string;
  question: string;
  danger?: boolean;
  /** Gets the values of the named fields among the children, less the empty ones. */
  perform: (fields: Partial<Record<string, string>>) => Promise<unknown>;
  children?: ComponentChildren;
}

function filledFields(form: HTMLFormElement): Partial<Record<string, string>> {
  const fields = [...new FormData(form)];
  const trimmed = fields.map(([name, value]) => [name, (value as string).trim()] as const);
  return Object.fromEntries(trimmed.filter(([, value]) => value !== ""));
}

function Confirmation({
  label,
  question,
  danger,
  perform,
  children,
  onClose,
}: ActionProps & { onClose: () => void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const { busy, error, start, clearError } = useTask();
  useLayoutEffect(() => dialog.current?.showModal(), []);

  const confirm = async (form: HTMLFormElement) => {
    await perform(filledFields(form));
    dialog.current?.close();
    // Some changes have no event, such as the end of a hold.
    changes.publish(null);
  };
  const onSubmit = (event: TargetedSubmitEvent<HTMLFormElement>) => {
    event.preventDefault();
    start(() => confirm(event.currentTarget));
  };

  return (
    <dialog ref={dialog} aria-labelledby={titleId} onClose={onClose}>
      <form class="stack" onSubmit={onSubmit} onInput={clearError}>
        <h2 id={titleId}>{question}</h2>
        {children}
        {error && <Problem error={error} />}
        <div class="row end">
          <button type="button" onClick={() => dialog.current?.close()}>
            Back
          </button>
          <button class={danger ? "danger" : "primary"} aria-busy={busy}>
            {label}
          </button>
        </div>
      </form>
    </dialog>
  );
}

/** A change that is confirmed first, in a dialog that also shows a refusal. */
export function Action(props: ActionProps) {
  // The question stays as it was asked: an event must not turn an open "Cancel" into a "Retry".
  const [asked, setAsked] = useState<ActionProps>();
  return (
    <>
      <button aria-haspopup="dialog" onClick={() => setAsked(props)}>
        {props.label}
      </button>
      {asked && <Confirmation {...asked} onClose={() => setAsked(undefined)} />}
    </>
  );
}
