-- `allowance` is what the operator allows the project, in JSON.
CREATE TABLE projects (
    name      TEXT PRIMARY KEY,
    allowance TEXT NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO projects VALUES ('default', '{}');

-- What a server's workers spent. `month` is such as `2027-01`, `unpriced` counts answers whose cost is not known,
-- and `estimated` the tokens that no provider counted.
CREATE TABLE spending (
    month     TEXT NOT NULL,
    project   TEXT NOT NULL,
    currency  TEXT NOT NULL,
    calls     INTEGER NOT NULL,
    tokens    INTEGER NOT NULL,
    cost      REAL NOT NULL,
    unpriced  INTEGER NOT NULL,
    estimated INTEGER NOT NULL,
    PRIMARY KEY (month, project, currency)
) STRICT, WITHOUT ROWID;

-- `hash` is the SHA-256 of the token. `project` is empty for a token of all projects.
CREATE TABLE tokens (
    hash       TEXT PRIMARY KEY,
    project    TEXT NOT NULL,
    name       TEXT NOT NULL,
    role       TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER,
    used_at    INTEGER,
    UNIQUE (project, name)
) STRICT, WITHOUT ROWID;

-- Who is signed in to the dashboard. `hash` is the SHA-256 of the cookie, and `holder` says in JSON how they got in.
CREATE TABLE sessions (
    hash       TEXT PRIMARY KEY,
    holder     TEXT NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE activity (
    project TEXT NOT NULL,
    id      INTEGER NOT NULL,
    time    INTEGER NOT NULL,
    author  TEXT NOT NULL,
    action  TEXT NOT NULL,
    subject TEXT NOT NULL,
    PRIMARY KEY (project, id)
) STRICT, WITHOUT ROWID;

-- The webhooks' outbox. An event gets its rows here once its `deliver_at` is due. `number` is an event's id, or the day
-- of a weekly digest. `due_at` is the next try, if there is one, and `error` says why the last failed.
CREATE TABLE deliveries (
    project    TEXT NOT NULL,
    webhook    TEXT NOT NULL,
    is_digest  INTEGER NOT NULL,
    number     INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    due_at     INTEGER,
    tries      INTEGER NOT NULL,
    error      TEXT,
    PRIMARY KEY (project, webhook, is_digest, number)
) STRICT, WITHOUT ROWID;
CREATE INDEX deliveries_to_make ON deliveries (due_at) WHERE due_at IS NOT NULL;
