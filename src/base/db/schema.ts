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
  // A chain of parents becomes a change. It goes on through a rebase or a child on the same base, since any other child
  // was begun on its parent's commit. What a rebase left out was not recorded, so all committed work counts as left out.
  `
  CREATE TABLE changes (id TEXT PRIMARY KEY, current_id TEXT NOT NULL, title TEXT, message TEXT, stacked_on TEXT);
  ALTER TABLE proposals ADD COLUMN change_id TEXT;
  ALTER TABLE proposals ADD COLUMN revision INTEGER;
  ALTER TABLE proposals ADD COLUMN includes TEXT;

  CREATE TEMP TABLE links AS
    SELECT id, own.rowid AS position, kind = 'rebase' AS is_rebase, own.state, parent.task_id AS parent,
      parent.task_id IS NOT NULL AND (kind = 'rebase' OR parent.base IS own.base) AS continues,
      lower(hex(randomblob(16))) AS random
    FROM proposals own JOIN tasks ON id = own.task_id LEFT JOIN proposals parent ON parent.task_id = parent_id;
  CREATE INDEX links_by_parent ON links (parent);
  CREATE TEMP TABLE members AS
    WITH RECURSIVE chain (id, position, state, change_id, work) AS (
      SELECT id, position, state, printf('%s-%s-%s-%s-%s', substr(random, 1, 8), substr(random, 9, 4),
        substr(random, 13, 4), substr(random, 17, 4), substr(random, 21)), id FROM links WHERE NOT continues
      UNION ALL
      SELECT links.id, links.position, links.state, change_id, iif(is_rebase, work, links.id)
      FROM chain JOIN links ON parent = chain.id AND continues)
    SELECT *, row_number() OVER (PARTITION BY change_id ORDER BY position) AS revision FROM chain;
  CREATE INDEX members_by_id ON members (id);
  CREATE INDEX members_by_change ON members (change_id, revision);
  WITH RECURSIVE chain (id, includes) AS (
    SELECT id, json_array(revision) FROM links JOIN members USING (id) WHERE NOT continues
    UNION ALL
    SELECT links.id, iif(NOT is_rebase, json_insert(includes, '$[#]', revision), (
      SELECT json_group_array(value) FROM json_each(includes)
      WHERE key = json_array_length(includes) - 1 OR value > (
        SELECT ifnull(max(origin.revision), 0) FROM members done JOIN members origin ON origin.id = done.work
        WHERE done.change_id = members.change_id AND done.state = 'committed')))
    FROM chain JOIN links ON parent = chain.id AND continues JOIN members ON members.id = links.id)
  UPDATE proposals SET change_id = members.change_id, revision = members.revision, includes = chain.includes
    FROM chain JOIN members USING (id) WHERE task_id = chain.id;
  CREATE UNIQUE INDEX proposals_by_change ON proposals (change_id, revision);

  INSERT INTO changes SELECT change_id,
      (SELECT task_id FROM proposals WHERE change_id = first.change_id
        ORDER BY state = 'discarded', superseded_by IS NOT NULL, revision DESC),
      (SELECT data ->> 'subject' FROM proposals JOIN tasks ON tasks.id = task_id
        WHERE change_id = first.change_id AND data ->> 'subject' IS NOT NULL ORDER BY revision DESC),
      (SELECT text FROM proposals JOIN drafts USING (task_id)
        WHERE change_id = first.change_id AND key = 'message' ORDER BY revision DESC),
      (SELECT change_id FROM proposals WHERE task_id = links.parent)
    FROM members first JOIN links USING (id) WHERE NOT continues;
  DELETE FROM drafts WHERE key = 'message' AND task_id IN (SELECT task_id FROM proposals);
  DROP TABLE links;
  DROP TABLE members;

  -- Such a patch holds lines of the owner's, which taking it out of the checkout would remove. So its files are theirs.
  DELETE FROM footprints WHERE task_id IN (
    SELECT task_id FROM proposals WHERE json_array_length(snapshot, '$.mixed') > 0);
  UPDATE proposals SET state = 'proposed' WHERE state = 'applied' AND json_array_length(snapshot, '$.mixed') > 0;

  ALTER TABLE proposals DROP COLUMN superseded_by;
  CREATE VIEW revisions AS
    SELECT proposals.*,
      iif(state IN ('proposed', 'reverted', 'superseded') AND current_id != task_id, current_id, NULL) AS superseded_by
    FROM proposals JOIN changes ON changes.id = change_id;
  `,
  "ALTER TABLE proposals ADD COLUMN steps TEXT;",
  `
  ALTER TABLE approvals ADD COLUMN sign_in TEXT;
  ALTER TABLE approvals ADD COLUMN failed_attempt TEXT;
  UPDATE approvals SET sign_in = (
    SELECT id FROM sign_ins WHERE approvals.client = name || ' (' || substr(sign_ins.id, 1, 8) || ')');
  `,
  "CREATE TABLE detections (root TEXT PRIMARY KEY, stamp TEXT NOT NULL, programs TEXT NOT NULL, result TEXT NOT NULL);",
];
