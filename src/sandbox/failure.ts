/** The environment failed, not the code under test, so the run is INCOMPLETE. */
export class EnvironmentFailure extends Error {
  override readonly name = "EnvironmentFailure";
  readonly reason: "container_unavailable" | "connection_lost" | "out_of_memory" | "infrastructure_failed";
  readonly problem: string;
  readonly fix: string;

  constructor(reason: EnvironmentFailure["reason"], problem: string, fix: string) {
    super(`${problem} ${fix}`);
    this.reason = reason;
    this.problem = problem;
    this.fix = fix;
  }
}
