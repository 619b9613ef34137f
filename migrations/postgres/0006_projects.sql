-- `allowance` is what the operator allows the project, in JSON.
CREATE TABLE projects (
    name      TEXT PRIMARY KEY,
    allowance TEXT NOT NULL
);
INSERT INTO projects VALUES ('default', '{}');

-- What a server's workers spent. `month` is such as `2027-01`, `unpriced` counts answers whose cost is not known,
-- and `estimated` the tokens that no provider counted.
CREATE TABLE spending (
    month     TEXT NOT NULL,
    project   TEXT NOT NULL,
    currency  TEXT NOT NULL,
    calls     BIGINT NOT NULL,
    tokens    BIGINT NOT NULL,
    cost      DOUBLE PRECISION NOT NULL,
    unpriced  BIGINT NOT NULL,
    estimated BIGINT NOT NULL,
    PRIMARY KEY (month, project, currency)
);

-- `hash` is the SHA-256 of the token. `project` is empty for a token of all projects.
CREATE TABLE tokens (
    hash       TEXT PRIMARY KEY,
    project    TEXT NOT NULL,
    name       TEXT NOT NULL,
    role       TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT,
    used_at    BIGINT,
    UNIQUE (project, name)
);

-- Who is signed in to the dashboard. `hash` is the SHA-256 of the cookie, and `holder` says in JSON how they got in.
CREATE TABLE sessions (
    hash       TEXT PRIMARY KEY,
    holder     TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE activity (
    project TEXT NOT NULL,
    id      BIGINT NOT NULL,
    time    BIGINT NOT NULL,
    author  TEXT NOT NULL,
    action  TEXT NOT NULL,
    subject TEXT NOT NULL,
    PRIMARY KEY (project, id)
);

-- The webhooks' outbox. An event gets its rows here once its `deliver_at` is due. `number` is an event's id, or the day
-- of a weekly digest. `due_at` is the next try, if there is one, and `error` says why the last failed.
CREATE TABLE deliveries (
    project    TEXT NOT NULL,
    webhook    TEXT NOT NULL,
    is_digest  BIGINT NOT NULL,
    number     BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    due_at     BIGINT,
    tries      BIGINT NOT NULL,
    error      TEXT,
    PRIMARY KEY (project, webhook, is_digest, number)
);
CREATE INDEX deliveries_to_make ON deliveries (due_at) WHERE due_at IS NOT NULL;
