/**
 * Entry N takes a database from schema version N to N + 1.
 * A released entry never changes: a new need is a new entry.
 */
export const MIGRATIONS: readonly string[] = [
  `
  CREATE TABLE managed_workspaces (
    id TEXT PRIMARY KEY,
    root TEXT NOT NULL UNIQUE,
    allow_write TEXT NOT NULL
  );
  CREATE TABLE profiles (root TEXT PRIMARY KEY, profile TEXT NOT NULL);

  CREATE TABLE tasks (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    root TEXT NOT NULL,
    kind TEXT NOT NULL,
    state TEXT NOT NULL,
    parent_id TEXT,
    title TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    error TEXT,
    data TEXT NOT NULL
  );
  CREATE INDEX tasks_by_root ON tasks (root, seq);
  CREATE INDEX tasks_by_parent ON tasks (parent_id) WHERE parent_id IS NOT NULL;
  CREATE INDEX tasks_by_age ON tasks (updated_at);

  CREATE TABLE proposals (
    task_id TEXT PRIMARY KEY REFERENCES tasks (id) ON DELETE CASCADE,
    state TEXT NOT NULL,
    base TEXT,
    candidate TEXT NOT NULL,
    tree TEXT NOT NULL,
    committed TEXT,
    scopes TEXT NOT NULL,
    repairs TEXT NOT NULL,
    warnings TEXT NOT NULL,
    files TEXT NOT NULL
  );
  CREATE TABLE diffs (
    task_id TEXT PRIMARY KEY REFERENCES tasks (id) ON DELETE CASCADE,
    patch BLOB NOT NULL
  );
  CREATE TABLE footprints (
    task_id TEXT PRIMARY KEY REFERENCES tasks (id) ON DELETE CASCADE,
    files TEXT NOT NULL,
    folders TEXT NOT NULL
  );
  CREATE TABLE journal (root TEXT PRIMARY KEY, owner TEXT, intent TEXT);

  CREATE TABLE runs (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    root TEXT NOT NULL,
    task_id TEXT NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
    key TEXT,
    state TEXT NOT NULL,
    runner TEXT NOT NULL,
    children TEXT NOT NULL,
    spec TEXT NOT NULL,
    progress TEXT,
    result TEXT,
    reported TEXT NOT NULL,
    created_at INTEGER NOT NULL
  );
  CREATE INDEX runs_by_task ON runs (task_id, seq);
  CREATE INDEX runs_by_key ON runs (root, key, seq);
  CREATE INDEX runs_by_state ON runs (state, seq);
  CREATE TABLE run_messages (
    seq INTEGER PRIMARY KEY,
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    action TEXT NOT NULL,
    text TEXT NOT NULL
  );

  CREATE TABLE turns (
    seq INTEGER PRIMARY KEY,
    task_id TEXT NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
    instruction TEXT NOT NULL,
    record TEXT NOT NULL,
    changed_paths TEXT NOT NULL,
    confined TEXT NOT NULL,
    checkout_changed TEXT NOT NULL
  );
  CREATE INDEX turns_by_task ON turns (task_id, seq);

  CREATE TABLE approvals (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    action TEXT NOT NULL,
    root TEXT NOT NULL,
    task_id TEXT REFERENCES tasks (id) ON DELETE CASCADE,
    content TEXT NOT NULL,
    digest TEXT NOT NULL,
    client TEXT NOT NULL,
    state TEXT NOT NULL,
    decided_by TEXT,
    comment TEXT,
    valid_ms INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL
  );
  CREATE INDEX approvals_by_digest ON approvals (digest, seq);
  CREATE INDEX approvals_by_task ON approvals (task_id, seq);

  CREATE TABLE ledger (
    seq INTEGER PRIMARY KEY,
    at INTEGER NOT NULL,
    client TEXT NOT NULL,
    action TEXT NOT NULL,
    root TEXT,
    task_id TEXT,
    outcome TEXT NOT NULL,
    message TEXT,
    approval TEXT,
    cost_usd REAL
  );
  CREATE INDEX ledger_by_root ON ledger (root, seq);

  CREATE TABLE imports (
    file TEXT NOT NULL,
    subject TEXT NOT NULL,
    digest TEXT NOT NULL,
    outcome TEXT NOT NULL,
    problem TEXT,
    PRIMARY KEY (file, subject)
  );

  CREATE TABLE marks (name TEXT PRIMARY KEY, at INTEGER NOT NULL);
  `,
  `
  CREATE INDEX proposals_by_tree ON proposals (tree);
  CREATE INDEX proposals_by_base ON proposals (base);
  `,
  `
  ALTER TABLE proposals ADD COLUMN snapshot TEXT;
  ALTER TABLE proposals ADD COLUMN branch TEXT;
  ALTER TABLE proposals ADD COLUMN superseded_by TEXT;
  CREATE INDEX applied_proposals ON proposals (task_id) WHERE state = 'applied';
  `,
  `
  CREATE TABLE public_origins (origin TEXT PRIMARY KEY);
  CREATE TABLE pairing_codes (digest TEXT PRIMARY KEY, origin TEXT NOT NULL, expires_at INTEGER NOT NULL);
  CREATE TABLE browsers (
    id TEXT PRIMARY KEY,
    origin TEXT NOT NULL,
    name TEXT NOT NULL,
    digest TEXT NOT NULL UNIQUE,
    created_at INTEGER NOT NULL,
    used_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL
  );
  CREATE TABLE sign_ins (
    id TEXT PRIMARY KEY,
    origin TEXT NOT NULL,
    name TEXT NOT NULL,
    client_id TEXT NOT NULL,
    redirect_uri TEXT NOT NULL,
    roots TEXT,
    read_only TEXT NOT NULL,
    browser_id TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    used_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL
  );
  CREATE TABLE oauth_records (
    origin TEXT NOT NULL,
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    sign_in TEXT REFERENCES sign_ins (id) ON DELETE CASCADE,
    payload TEXT NOT NULL,
    consumed_at INTEGER,
    expires_at INTEGER,
    PRIMARY KEY (origin, kind, key)
  );
  CREATE INDEX oauth_records_by_sign_in ON oauth_records (sign_in, kind);
  CREATE INDEX oauth_records_by_expiry ON oauth_records (expires_at);
  `,
  // Before this, the page's Reject and the page's own writes were stored as requests that the page had made of itself.
  `
  ALTER TABLE approvals ADD COLUMN awaited_until INTEGER NOT NULL DEFAULT 0;

  CREATE TABLE comments (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    task_id TEXT NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
    body TEXT NOT NULL,
    path TEXT,
    line INTEGER,
    end_line INTEGER,
    side TEXT NOT NULL,
    author TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    resolved TEXT NOT NULL
  );
  CREATE INDEX comments_by_task ON comments (task_id, seq);
  CREATE TABLE rejections (
    task_id TEXT PRIMARY KEY REFERENCES tasks (id) ON DELETE CASCADE,
    action TEXT NOT NULL,
    comment TEXT,
    decided_by TEXT NOT NULL,
    delivered TEXT NOT NULL
  );
  CREATE TABLE drafts (
    task_id TEXT NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
    key TEXT NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (task_id, key)
  );

  INSERT INTO comments (id, task_id, body, side, author, created_at, resolved)
    SELECT id, task_id, comment, 'new', decided_by, expires_at - valid_ms, 'false' FROM approvals
    WHERE seq IN (
      SELECT min(seq) FROM approvals
      WHERE state LIKE 'reject%' AND task_id IS NOT NULL AND comment IS NOT NULL GROUP BY task_id, comment)
    ORDER BY seq;
  INSERT INTO rejections (task_id, action, comment, decided_by, delivered)
    SELECT task_id, action, comment, decided_by,
      iif(approvals.state = 'rejected' AND client = 'review page', 'false', 'true')
    FROM approvals JOIN proposals USING (task_id)
    WHERE seq IN (SELECT max(seq) FROM approvals GROUP BY task_id) AND approvals.state LIKE 'reject%'
      AND iif(action = 'APPLY', proposals.state IN ('proposed', 'reverted'), proposals.state = 'applied');
  DELETE FROM approvals WHERE client = 'review page' AND decided_by = client AND state != 'spent';
  UPDATE approvals SET state = 'overtaken' WHERE state IN ('pending', 'approved') AND (
    task_id IN (SELECT task_id FROM proposals WHERE state = 'committed')
    OR (state = 'approved' AND task_id IN (SELECT task_id FROM rejections)));
  `,
  // A run of the kind "job" was either the trial of a profile, now a validation of HEAD, or a named command.
  `
  UPDATE tasks SET kind = 'validation', state = 'completed', title = 'Validate HEAD', error = NULL
    WHERE title = 'the validation profile' AND id IN (SELECT task_id FROM runs WHERE kind = 'job')
      AND id NOT IN (SELECT task_id FROM proposals);
  UPDATE runs SET kind = 'validation', spec = json_set(spec, '$.base', NULL, '$.rerun', json('false'))
    WHERE kind = 'job' AND task_id IN (SELECT id FROM tasks WHERE kind = 'validation');
  UPDATE runs SET kind = 'command', spec = json_set(spec,
      '$.step', json_extract(spec, '$.profile.validation[0]'), '$.is_free', json('false'), '$.network', json('false'),
      '$.prepare', json('true'), '$.fresh', json('false'), '$.propose', NULL)
    WHERE kind = 'job';
  `,
];
