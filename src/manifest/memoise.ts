/**
 * Computes each answer once, and keeps it for as long as the returned function lives. An async function's promise is
 * kept, even one that rejects.
 */
export function memoise<Question, Answer>(
  compute: (question: Question) => Answer,
  keyOf: (question: Question) => unknown = (question) => question,
): (question: Question) => Answer {
  const answers = new Map<unknown, Answer>();
  return (question) => answers.getOrInsertComputed(keyOf(question), () => compute(question));
}
