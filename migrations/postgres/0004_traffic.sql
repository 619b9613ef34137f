-- Production calls by day and by hour. `upgrade/days.rs` in the store then turns `logged_days` into such days.

-- The run that holds each UTC day of a feed. `opened_at` is when its first call arrived, and `text_until` when its
-- text is to be deleted.
CREATE TABLE days (
    feed       BIGINT NOT NULL,
    day        BIGINT NOT NULL,
    run_id     BIGINT NOT NULL,
    opened_at  BIGINT NOT NULL,
    text_until BIGINT,
    PRIMARY KEY (feed, day)
);

CREATE INDEX days_with_text ON days (text_until) WHERE text_until IS NOT NULL;

-- `hour` counts from 1970.
CREATE TABLE hours (
    run_id     BIGINT NOT NULL,
    hour       BIGINT NOT NULL,
    cell       BIGINT NOT NULL,
    trials     BIGINT NOT NULL,
    parsed     BIGINT NOT NULL,
    conformant BIGINT NOT NULL,
    passed     BIGINT NOT NULL,
    unmeasured BIGINT NOT NULL,
    PRIMARY KEY (run_id, hour, cell)
);

-- As `tallies`, which has their examples, for the kinds failure, unmeasured, null, shape and served.
CREATE TABLE hour_tallies (
    run_id        BIGINT NOT NULL,
    hour          BIGINT NOT NULL,
    cell          BIGINT NOT NULL,
    kind          TEXT NOT NULL,
    gate          TEXT NOT NULL,
    name          TEXT NOT NULL,
    path          TEXT NOT NULL,
    fingerprint   TEXT NOT NULL,
    number        BIGINT NOT NULL,
    total         BIGINT NOT NULL,
    example_trial BIGINT NOT NULL,
    PRIMARY KEY (run_id, hour, cell, kind, gate, name, path, fingerprint, number)
);

-- Hashes of the live calls that were counted, eight bytes each, so that a call which comes again is known. A row has
-- those of one commit for one `bucket`, a few seconds of the calls' own time. `piece` rises within a bucket.
CREATE TABLE counted (
    bucket     BIGINT NOT NULL,
    piece      BIGINT NOT NULL,
    expires_at BIGINT,
    hashes     BYTEA NOT NULL,
    PRIMARY KEY (bucket, piece)
);

CREATE INDEX counted_by_expiry ON counted (expires_at) WHERE expires_at IS NOT NULL;

-- Spans and events that wait for the rest of their call. `record` is encrypted with a key made of the span's `ids`,
-- which are left out where no text may be stored. `span` is a hash of those, and `part` one of the record.
CREATE TABLE waiting_parts (
    project TEXT NOT NULL,
    span    BIGINT NOT NULL,
    part    BIGINT NOT NULL,
    kind    TEXT NOT NULL,
    due_at  BIGINT NOT NULL,
    ids     TEXT,
    record  BYTEA NOT NULL,
    PRIMARY KEY (project, span, part)
);

CREATE INDEX waiting_parts_by_time ON waiting_parts (due_at);

-- What became of the records that arrived.
CREATE TABLE arrivals (
    project  TEXT NOT NULL DEFAULT 'default',
    service  TEXT NOT NULL,
    span     TEXT NOT NULL,
    model    TEXT NOT NULL,
    campaign TEXT NOT NULL,
    result   TEXT NOT NULL,
    why      TEXT,
    total    BIGINT NOT NULL,
    last_at  BIGINT NOT NULL,
    PRIMARY KEY (project, service, span, model, campaign, result)
);

-- Set on a cell of an audited day once an audit under another revision has read all of its lines again.
ALTER TABLE cells ADD COLUMN superseded BIGINT NOT NULL DEFAULT 0;

-- A hash of the line's answer alone, by which it is known under another revision.
ALTER TABLE logged ADD COLUMN answer BIGINT;

CREATE VIEW probity_hours AS
SELECT runs.project, runs.campaign, runs.name AS run, runs.kind, to_timestamp(hour * 3600) AS time,
    runs.simulated = 1 AS simulated, cells.cell, model, schema_version, prompt_version, revision,
    hours.trials, hours.parsed, hours.conformant, hours.passed, hours.unmeasured
FROM runs JOIN hours ON hours.run_id = runs.id JOIN cells ON cells.run_id = runs.id AND cells.cell = hours.cell
WHERE superseded = 0;

-- Whose answers showed an event and, for traffic and audits, the start of the hour in which it began.
ALTER TABLE events ADD COLUMN source TEXT NOT NULL DEFAULT 'probe';
ALTER TABLE events ADD COLUMN began BIGINT;

DROP VIEW probity_events;
CREATE VIEW probity_events AS
SELECT events.id, events.project, events.campaign, runs.name AS run,
    to_timestamp(time / 1000.0) AS time, type, model, text, events.simulated = 1 AS simulated,
    events.source, to_timestamp(began / 1000.0) AS began
FROM events LEFT JOIN runs ON runs.id = events.run_id;

-- A campaign's live traffic, or its audited lines, as alerts see them: `digests.rs` in the store.
CREATE TABLE queues (
    id            BIGINT PRIMARY KEY,
    project       TEXT NOT NULL,
    campaign      TEXT NOT NULL,
    kind          TEXT NOT NULL,
    simulated     BIGINT NOT NULL,
    queued        BIGINT NOT NULL,
    reviewed      BIGINT NOT NULL,
    waiting_since BIGINT,
    due_at        BIGINT,
    check_at      BIGINT
);

-- Summaries of calls, in JSON, which are deleted once they are reviewed.
CREATE TABLE digests (
    queue  BIGINT NOT NULL,
    day    BIGINT NOT NULL,
    batch  BIGINT NOT NULL,
    digest TEXT NOT NULL,
    PRIMARY KEY (queue, day, batch)
);

-- In JSON, the edit that a call for a hard case made to its trial's input.
ALTER TABLE calls ADD COLUMN perturbation TEXT;
