/** Asks each question once for a set of manifests. */
export function once<Question, Answer>(
  ask: (question: Question) => Answer | Promise<Answer>,
  keyOf: (question: Question) => unknown = (question) => question,
): (question: Question) => Promise<Answer> {
  const answers = new Map<unknown, Promise<Answer>>();
  return (question) => {
    const key = keyOf(question);
    const answer = answers.get(key) ?? (async () => ask(question))();
    answers.set(key, answer);
    return answer;
  };
}
