import { useLayoutEffect, useState } from "preact/hooks";

export class Topic<T> {
  private readonly listeners = new Set<(value: T) => void>();

  /** Returns the function that ends the subscription. */
  subscribe(listener: (value: T) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  publish(value: T) {
    for (const listener of [...this.listeners]) listener(value);
  }
}

/** A value that is kept outside the component tree. */
export class Store<T> extends Topic<T> {
  constructor(public value: T) {
    super();
  }

  override publish(value: T) {
    if (value === this.value) return;
    this.value = value;
    super.publish(value);
  }
}

export function useStore<T>(store: Store<T>): T {
  const [, setSeen] = useState(store.value);
  useLayoutEffect(() => {
    setSeen(store.value);
    return store.subscribe(setSeen);
  }, [store]);
  return store.value;
}
