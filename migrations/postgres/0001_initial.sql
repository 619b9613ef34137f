-- Times are milliseconds since 1970. Text that a model wrote is kept as bytes, or inside JSON,
-- because a text column cannot hold NUL.

CREATE TABLE plans (
    id       TEXT PRIMARY KEY,
    document BYTEA NOT NULL
);

CREATE TABLE runs (
    id          BIGINT PRIMARY KEY,
    kind        TEXT NOT NULL,
    campaign    TEXT NOT NULL,
    plan_id     TEXT NOT NULL REFERENCES plans,
    status      TEXT NOT NULL,
    driver      TEXT,
    started_at  BIGINT NOT NULL,
    finished_at BIGINT,
    outline     TEXT NOT NULL,
    progress    TEXT NOT NULL
);
CREATE INDEX runs_by_time ON runs (started_at, id);
CREATE INDEX runs_by_campaign ON runs (campaign, started_at);
CREATE INDEX runs_running ON runs (started_at) WHERE status = 'running';

CREATE TABLE cells (
    run_id         BIGINT NOT NULL REFERENCES runs,
    cell           BIGINT NOT NULL,
    model          TEXT NOT NULL,
    schema_version TEXT NOT NULL,
    prompt_version TEXT NOT NULL,
    mode           TEXT NOT NULL,
    revision       TEXT NOT NULL,
    trials         BIGINT NOT NULL,
    parsed         BIGINT NOT NULL,
    conformant     BIGINT NOT NULL,
    passed         BIGINT NOT NULL,
    unmeasured     BIGINT NOT NULL,
    redrawn        BIGINT NOT NULL,
    replayed       BIGINT NOT NULL,
    method         TEXT NOT NULL,
    stopped_early  BIGINT NOT NULL,
    progress       TEXT NOT NULL,
    PRIMARY KEY (run_id, cell)
);

-- Trials that are owed a call, first or repair. `due_at` is when a lease expires or, with no worker,
-- when the next call may be made.
CREATE TABLE queue (
    run_id   BIGINT NOT NULL,
    trial    BIGINT NOT NULL,
    cell     BIGINT NOT NULL,
    lease    BIGINT NOT NULL,
    worker   TEXT,
    account  TEXT,
    due_at   BIGINT NOT NULL,
    attempts TEXT NOT NULL,
    repair   TEXT,
    PRIMARY KEY (run_id, trial)
);
CREATE INDEX queue_waiting ON queue (run_id, cell, due_at, trial) WHERE worker IS NULL;

-- The primary key is what keeps a trial from being counted twice.
CREATE TABLE trials (
    run_id      BIGINT NOT NULL,
    trial       BIGINT NOT NULL,
    lease       BIGINT NOT NULL,
    cell        BIGINT NOT NULL,
    case_index  BIGINT NOT NULL,
    case_id     TEXT NOT NULL,
    time        BIGINT NOT NULL,
    outcome     TEXT NOT NULL,
    result      TEXT NOT NULL,
    rescued     BIGINT NOT NULL,
    logged_case TEXT,
    PRIMARY KEY (run_id, trial)
);
CREATE INDEX trials_not_passed ON trials (run_id, trial) WHERE outcome <> 'passed';

CREATE TABLE trial_reasons (
    run_id BIGINT NOT NULL,
    reason TEXT NOT NULL,
    trial  BIGINT NOT NULL,
    PRIMARY KEY (run_id, reason, trial)
);

-- A call has an `output` or a `fault`, never both.
CREATE TABLE calls (
    run_id           BIGINT NOT NULL,
    trial            BIGINT NOT NULL,
    lease            BIGINT NOT NULL,
    finished_at      BIGINT NOT NULL,
    latency_ms       BIGINT NOT NULL,
    http_status      BIGINT,
    request_id       TEXT,
    attempt          BIGINT NOT NULL,
    grade            TEXT,
    fault            TEXT,
    finish           TEXT,
    finish_reason    TEXT,
    usage            TEXT,
    served_model     TEXT,
    fingerprint      TEXT,
    reply_id         TEXT,
    output           BYTEA,
    PRIMARY KEY (run_id, trial, lease)
);

CREATE TABLE tallies (
    run_id        BIGINT NOT NULL,
    cell          BIGINT NOT NULL,
    tally         TEXT NOT NULL,
    total         BIGINT NOT NULL,
    example_trial BIGINT NOT NULL,
    example       TEXT NOT NULL,
    PRIMARY KEY (run_id, cell, tally)
);

-- Only for runs in which cases repeat.
CREATE TABLE case_counts (
    run_id     BIGINT NOT NULL,
    cell       BIGINT NOT NULL,
    case_index BIGINT NOT NULL,
    case_id    TEXT NOT NULL,
    trials     BIGINT NOT NULL,
    passed     BIGINT NOT NULL,
    PRIMARY KEY (run_id, cell, case_index)
);

-- The distinct answers to each case, for a sample of the trials of runs in which cases repeat.
CREATE TABLE answer_counts (
    run_id        BIGINT NOT NULL,
    cell          BIGINT NOT NULL,
    case_id       TEXT NOT NULL,
    text_hash     BIGINT NOT NULL,
    value_hash    BIGINT,
    total         BIGINT NOT NULL,
    example_trial BIGINT NOT NULL,
    PRIMARY KEY (run_id, cell, case_id, text_hash)
);

-- A hash of each reply's id and text, to notice a cache.
CREATE TABLE replies (
    run_id BIGINT NOT NULL,
    cell   BIGINT NOT NULL,
    hash   BIGINT NOT NULL,
    PRIMARY KEY (run_id, cell, hash)
);

-- Each distinct line with a time that any audit has read. `seen` counts its copies in the latest audit,
-- and `counted` the most in any one, so that logs that overlap count a line once.
CREATE TABLE logged (
    series  BIGINT NOT NULL,
    time    BIGINT NOT NULL,
    hash    BIGINT NOT NULL,
    outcome TEXT NOT NULL,
    run_id  BIGINT NOT NULL,
    seen    BIGINT NOT NULL,
    counted BIGINT NOT NULL,
    PRIMARY KEY (series, time, hash)
);

-- `logged` by UTC day, for charts. The run and cell are those of the latest audit that had that day.
CREATE TABLE logged_days (
    series     BIGINT NOT NULL,
    day        BIGINT NOT NULL,
    run_id     BIGINT NOT NULL,
    cell       BIGINT NOT NULL,
    time       BIGINT NOT NULL,
    trials     BIGINT NOT NULL,
    parsed     BIGINT NOT NULL,
    conformant BIGINT NOT NULL,
    passed     BIGINT NOT NULL,
    unmeasured BIGINT NOT NULL,
    PRIMARY KEY (series, day)
);

CREATE TABLE ledgers (
    account TEXT PRIMARY KEY,
    ledger  TEXT NOT NULL
);

CREATE TABLE workers (
    id      TEXT PRIMARY KEY,
    driver  TEXT,
    seen_at BIGINT NOT NULL,
    profile TEXT NOT NULL
);

-- Campaigns that were applied to a server. `due_at` is the earliest of the times in `state`.
CREATE TABLE campaigns (
    name    TEXT PRIMARY KEY,
    plan_id TEXT NOT NULL REFERENCES plans,
    due_at  BIGINT,
    state   TEXT NOT NULL
);

-- What is remembered of a model or a series in order to notice a change.
CREATE TABLE memories (
    subject BIGINT PRIMARY KEY,
    memory  TEXT NOT NULL
);

-- Also the outbox: `deliver_at` is when a webhook is next tried, until it is delivered or given up.
CREATE TABLE events (
    id         BIGINT PRIMARY KEY,
    campaign   TEXT NOT NULL,
    event      TEXT NOT NULL,
    deliver_at BIGINT,
    deliveries BIGINT NOT NULL
);
CREATE INDEX events_by_campaign ON events (campaign, id);
CREATE INDEX events_to_deliver ON events (deliver_at) WHERE deliver_at IS NOT NULL;
