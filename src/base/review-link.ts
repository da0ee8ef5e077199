/** What the review page shows: a task, or a request that is about none. */
type ReviewSubject = { task: string } | { request: string };

/** A plain link into the review page of a server that has a public address. It grants nothing. */
export function reviewLink(publicOrigin: string | undefined, subject: ReviewSubject): string | undefined {
  return publicOrigin && `${publicOrigin}/#${new URLSearchParams(subject).toString()}`;
}
