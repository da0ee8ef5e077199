import { VOLUME } from "./layout.ts";

// A container ends by itself once its lease has run out, and the engine then removes it with its volume. That holds
// when the runner is killed and when the connection is cut, neither of which lets us clean up.

/** A runner renews the lease with every sign of life. */
export const LEASE_SECONDS = 40;
/** How long a warm container waits for the next command. */
export const IDLE_SECONDS = 3600;
/** A volume goes with the container that made it, which must therefore outlast those that borrow it. */
export const OWNER_GRACE_SECONDS = 6;

/** The lease is a time in seconds since the engine's machine started, so no two clocks need agree. */
export const LEASE_FUNCTIONS = `
pg_clock() { read -r pg_now pg_rest </proc/uptime; pg_now=\${pg_now%.*}; }
pg_lease() { pg_clock; echo $((pg_now + $1)) >${VOLUME}/lease; }`;

/** A container's first process, which no step can signal. Its argument is its grace. */
export const KEEPER = `${LEASE_FUNCTIONS}
pg_clock
pg_end=$((pg_now + ${LEASE_SECONDS}))
while [ $pg_now -lt $((pg_end + $1)) ]; do
  sleep 2
  pg_clock
  read -r pg_read <${VOLUME}/lease || continue
  [ "$pg_read" -le $((pg_now + ${IDLE_SECONDS})) ] && pg_end=$pg_read
done 2>/dev/null`;
