-- Times are milliseconds since 1970. Text that a model wrote is kept as bytes, or inside JSON,
-- because a text column cannot hold NUL.

CREATE TABLE plans (
    id       TEXT PRIMARY KEY,
    document BLOB NOT NULL
) STRICT;

CREATE TABLE runs (
    id          INTEGER PRIMARY KEY,
    kind        TEXT NOT NULL,
    campaign    TEXT NOT NULL,
    plan_id     TEXT NOT NULL REFERENCES plans,
    status      TEXT NOT NULL,
    driver      TEXT,
    started_at  INTEGER NOT NULL,
    finished_at INTEGER,
    outline     TEXT NOT NULL,
    progress    TEXT NOT NULL
) STRICT;
CREATE INDEX runs_by_time ON runs (started_at, id);
CREATE INDEX runs_by_campaign ON runs (campaign, started_at);
CREATE INDEX runs_running ON runs (started_at) WHERE status = 'running';

CREATE TABLE cells (
    run_id         INTEGER NOT NULL REFERENCES runs,
    cell           INTEGER NOT NULL,
    model          TEXT NOT NULL,
    schema_version TEXT NOT NULL,
    prompt_version TEXT NOT NULL,
    mode           TEXT NOT NULL,
    revision       TEXT NOT NULL,
    trials         INTEGER NOT NULL,
    parsed         INTEGER NOT NULL,
    conformant     INTEGER NOT NULL,
    passed         INTEGER NOT NULL,
    unmeasured     INTEGER NOT NULL,
    redrawn        INTEGER NOT NULL,
    replayed       INTEGER NOT NULL,
    method         TEXT NOT NULL,
    stopped_early  INTEGER NOT NULL,
    progress       TEXT NOT NULL,
    PRIMARY KEY (run_id, cell)
) STRICT, WITHOUT ROWID;

-- Trials that are owed a call, first or repair. `due_at` is when a lease expires or, with no worker,
-- when the next call may be made.
CREATE TABLE queue (
    run_id   INTEGER NOT NULL,
    trial    INTEGER NOT NULL,
    cell     INTEGER NOT NULL,
    lease    INTEGER NOT NULL,
    worker   TEXT,
    account  TEXT,
    due_at   INTEGER NOT NULL,
    attempts TEXT NOT NULL,
    repair   TEXT,
    PRIMARY KEY (run_id, trial)
) STRICT, WITHOUT ROWID;
CREATE INDEX queue_waiting ON queue (run_id, cell, due_at, trial) WHERE worker IS NULL;

-- The primary key is what keeps a trial from being counted twice.
CREATE TABLE trials (
    run_id      INTEGER NOT NULL,
    trial       INTEGER NOT NULL,
    lease       INTEGER NOT NULL,
    cell        INTEGER NOT NULL,
    case_index  INTEGER NOT NULL,
    case_id     TEXT NOT NULL,
    time        INTEGER NOT NULL,
    outcome     TEXT NOT NULL,
    result      TEXT NOT NULL,
    rescued     INTEGER NOT NULL,
    logged_case TEXT,
    PRIMARY KEY (run_id, trial)
) STRICT;
CREATE INDEX trials_not_passed ON trials (run_id, trial) WHERE outcome <> 'passed';

CREATE TABLE trial_reasons (
    run_id INTEGER NOT NULL,
    reason TEXT NOT NULL,
    trial  INTEGER NOT NULL,
    PRIMARY KEY (run_id, reason, trial)
) STRICT, WITHOUT ROWID;

-- A call has an `output` or a `fault`, never both.
CREATE TABLE calls (
    run_id           INTEGER NOT NULL,
    trial            INTEGER NOT NULL,
    lease            INTEGER NOT NULL,
    finished_at      INTEGER NOT NULL,
    latency_ms       INTEGER NOT NULL,
    http_status      INTEGER,
    request_id       TEXT,
    attempt          INTEGER NOT NULL,
    grade            TEXT,
    fault            TEXT,
    finish           TEXT,
    finish_reason    TEXT,
    usage            TEXT,
    served_model     TEXT,
    fingerprint      TEXT,
    reply_id         TEXT,
    output           BLOB,
    PRIMARY KEY (run_id, trial, lease)
) STRICT;

CREATE TABLE tallies (
    run_id        INTEGER NOT NULL,
    cell          INTEGER NOT NULL,
    tally         TEXT NOT NULL,
    total         INTEGER NOT NULL,
    example_trial INTEGER NOT NULL,
    example       TEXT NOT NULL,
    PRIMARY KEY (run_id, cell, tally)
) STRICT, WITHOUT ROWID;

-- Only for runs in which cases repeat.
CREATE TABLE case_counts (
    run_id     INTEGER NOT NULL,
    cell       INTEGER NOT NULL,
    case_index INTEGER NOT NULL,
    case_id    TEXT NOT NULL,
    trials     INTEGER NOT NULL,
    passed     INTEGER NOT NULL,
    PRIMARY KEY (run_id, cell, case_index)
) STRICT, WITHOUT ROWID;

-- The distinct answers to each case, for a sample of the trials of runs in which cases repeat.
CREATE TABLE answer_counts (
    run_id        INTEGER NOT NULL,
    cell          INTEGER NOT NULL,
    case_id       TEXT NOT NULL,
    text_hash     INTEGER NOT NULL,
    value_hash    INTEGER,
    total         INTEGER NOT NULL,
    example_trial INTEGER NOT NULL,
    PRIMARY KEY (run_id, cell, case_id, text_hash)
) STRICT, WITHOUT ROWID;

-- A hash of each reply's id and text, to notice a cache.
CREATE TABLE replies (
    run_id INTEGER NOT NULL,
    cell   INTEGER NOT NULL,
    hash   INTEGER NOT NULL,
    PRIMARY KEY (run_id, cell, hash)
) STRICT, WITHOUT ROWID;

-- Each distinct line with a time that any audit has read. `seen` counts its copies in the latest audit,
-- and `counted` the most in any one, so that logs that overlap count a line once.
CREATE TABLE logged (
    series  INTEGER NOT NULL,
    time    INTEGER NOT NULL,
    hash    INTEGER NOT NULL,
    outcome TEXT NOT NULL,
    run_id  INTEGER NOT NULL,
    seen    INTEGER NOT NULL,
    counted INTEGER NOT NULL,
    PRIMARY KEY (series, time, hash)
) STRICT, WITHOUT ROWID;

-- `logged` by UTC day, for charts. The run and cell are those of the latest audit that had that day.
CREATE TABLE logged_days (
    series     INTEGER NOT NULL,
    day        INTEGER NOT NULL,
    run_id     INTEGER NOT NULL,
    cell       INTEGER NOT NULL,
    time       INTEGER NOT NULL,
    trials     INTEGER NOT NULL,
    parsed     INTEGER NOT NULL,
    conformant INTEGER NOT NULL,
    passed     INTEGER NOT NULL,
    unmeasured INTEGER NOT NULL,
    PRIMARY KEY (series, day)
) STRICT, WITHOUT ROWID;

CREATE TABLE ledgers (
    account TEXT PRIMARY KEY,
    ledger  TEXT NOT NULL
) STRICT;

CREATE TABLE workers (
    id      TEXT PRIMARY KEY,
    driver  TEXT,
    seen_at INTEGER NOT NULL,
    profile TEXT NOT NULL
) STRICT;

-- Campaigns that were applied to a server. `due_at` is the earliest of the times in `state`.
CREATE TABLE campaigns (
    name    TEXT PRIMARY KEY,
    plan_id TEXT NOT NULL REFERENCES plans,
    due_at  INTEGER,
    state   TEXT NOT NULL
) STRICT;

-- What is remembered of a model or a series in order to notice a change.
CREATE TABLE memories (
    subject INTEGER PRIMARY KEY,
    memory  TEXT NOT NULL
) STRICT;

-- Also the outbox: `deliver_at` is when a webhook is next tried, until it is delivered or given up.
CREATE TABLE events (
    id         INTEGER PRIMARY KEY,
    campaign   TEXT NOT NULL,
    event      TEXT NOT NULL,
    deliver_at INTEGER,
    deliveries INTEGER NOT NULL
) STRICT;
CREATE INDEX events_by_campaign ON events (campaign, id);
CREATE INDEX events_to_deliver ON events (deliver_at) WHERE deliver_at IS NOT NULL;
