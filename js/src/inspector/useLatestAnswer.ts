import { useLayoutEffect, useRef, useState } from "preact/hooks";

export interface Question<T> {
  /** What is asked about. An answer about an earlier subject is dropped. */
  subject: string;
  /** A new version asks again. The answer to the old one is still used, or a live log would never show. */
  version: number | string;
  ask(): Promise<T>;
}

interface Outcome<T> {
  /** The last good answer, which may be about an earlier subject. */
  answer: { subject: string; value: T } | null;
  failure: { subject: string; message: string } | null;
}

/** Keeps the answer to a changing question up to date, with at most one call in flight. */
export function useLatestAnswer<T>(question: Question<T> | null) {
  const [outcome, setOutcome] = useState<Outcome<T>>({ answer: null, failure: null });
  const wanted = useRef(question);
  const inFlight = useRef(false);

  async function catchUp() {
    if (inFlight.current) return;
    inFlight.current = true;
    let asked: Question<T> | null = null;
    while (wanted.current && wanted.current !== asked) {
      asked = wanted.current;
      const { subject } = asked;
      try {
        const value = await asked.ask();
        if (wanted.current?.subject === subject) setOutcome({ answer: { subject, value }, failure: null });
      } catch (error) {
        const failure = { subject, message: error instanceof Error ? error.message : String(error) };
        if (wanted.current?.subject === subject) setOutcome(({ answer }) => ({ answer, failure }));
      }
    }
    inFlight.current = false;
  }

  useLayoutEffect(() => {
    wanted.current = question;
    catchUp();
    return () => {
      wanted.current = null;
    };
  }, [question?.subject, question?.version]);

  const { answer, failure } = outcome;
  return {
    answer,
    error: failure && failure.subject === question?.subject ? failure.message : null,
    retry() {
      setOutcome({ answer, failure: null });
      catchUp();
    },
  };
}
