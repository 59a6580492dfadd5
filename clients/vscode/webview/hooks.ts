import { useEffect, useState } from 'preact/hooks';
import { recall, remember } from './bridge.ts';

/** State that survives a reload of the window. */
export function useRemembered<Value>(key: string, initial: Value): [Value, (value: Value) => void] {
  const [value, setValue] = useState(() => recall<Value>(key) ?? initial);
  const set = (next: Value): void => {
    setValue(next);
    remember(key, next);
  };
  return [value, set];
}

export interface Loaded<Value> {
  value?: Value;
  error?: string;
  loading: boolean;
  reload: () => void;
}

/** Loads again when `inputs` change. The last value stays meanwhile, and a late answer to an older load is dropped. */
export function useLoaded<Value>(load: () => Promise<Value> | undefined, inputs: unknown[]): Loaded<Value> {
  const [round, setRound] = useState(0);
  const [loaded, setLoaded] = useState<Omit<Loaded<Value>, 'reload'>>({ loading: true });
  useEffect(() => {
    let isCurrent = true;
    const loading = load();
    setLoaded(({ value }) => ({ value, loading: loading !== undefined }));
    loading?.then(
      (value) => isCurrent && setLoaded({ value, loading: false }),
      (error: Error) => isCurrent && setLoaded({ error: error.message, loading: false }),
    );
    return () => {
      isCurrent = false;
    };
  }, [...inputs, round]);
  return { ...loaded, reload: () => setRound((count) => count + 1) };
}
