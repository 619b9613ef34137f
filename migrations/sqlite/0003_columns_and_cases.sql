-- Gives columns to what was kept in JSON, sets cases apart from plans, and adds the public views.
-- `upgrade.rs` in the store then moves each plan's cases, and fills the cells' bounds and inputs.

-- Anything large that users bring, once in each project, by its hash.
CREATE TABLE contents (
    hash    TEXT NOT NULL,
    project TEXT NOT NULL,
    bytes   BLOB NOT NULL,
    PRIMARY KEY (hash, project)
) STRICT;

-- The members of each set of cases. `content` is the hash of a case's variables and labels in `contents`, and
-- `input` that of its variables alone. `slices` has its short variables, as JSON, and `labelled` is the hash of the list
-- of its labels' paths in `contents`.
CREATE TABLE cases (
    project  TEXT NOT NULL,
    set_id   TEXT NOT NULL,
    position INTEGER NOT NULL,
    case_id  TEXT NOT NULL,
    content  TEXT NOT NULL,
    input    TEXT NOT NULL,
    size     INTEGER NOT NULL,
    slices   TEXT NOT NULL,
    labelled TEXT NOT NULL,
    PRIMARY KEY (project, set_id, position)
) STRICT, WITHOUT ROWID;

-- The images and PDFs in `contents` that a plan or a set of cases names. `holder` is its id.
CREATE TABLE file_holders (
    project TEXT NOT NULL,
    holder  TEXT NOT NULL,
    hash    TEXT NOT NULL,
    PRIMARY KEY (project, holder, hash)
) STRICT, WITHOUT ROWID;
CREATE INDEX file_holders_by_file ON file_holders (project, hash);

-- What a budget was charged for the call of an expired lease. It is taken back if that call is reported after all.
CREATE TABLE lost_calls (
    run_id INTEGER NOT NULL,
    trial  INTEGER NOT NULL,
    lease  INTEGER NOT NULL,
    tokens INTEGER NOT NULL,
    PRIMARY KEY (run_id, trial, lease)
) STRICT, WITHOUT ROWID;

-- The slices that a case is in, as JSON.
ALTER TABLE case_counts ADD COLUMN slices TEXT NOT NULL DEFAULT '[]';

-- How many answers of any cell were held against a case's labels.
CREATE TABLE labelled_answers (
    run_id   INTEGER NOT NULL,
    case_key INTEGER NOT NULL,
    total    INTEGER NOT NULL,
    PRIMARY KEY (run_id, case_key)
) STRICT, WITHOUT ROWID;

-- What those answers gave in place of a label. `hash` is of the path, the label and the whole value.
CREATE TABLE disputes (
    run_id        INTEGER NOT NULL,
    case_key      INTEGER NOT NULL,
    hash          INTEGER NOT NULL,
    cell          INTEGER NOT NULL,
    total         INTEGER NOT NULL,
    case_id       TEXT NOT NULL,
    path          TEXT NOT NULL,
    given         TEXT NOT NULL,
    label         TEXT NOT NULL,
    example_trial INTEGER NOT NULL,
    PRIMARY KEY (run_id, case_key, hash, cell)
) STRICT, WITHOUT ROWID;

-- The sets whose members are all there.
CREATE TABLE case_sets (
    id      TEXT NOT NULL,
    project TEXT NOT NULL,
    PRIMARY KEY (id, project)
) STRICT;

-- Each ALTER makes SQLite read the whole schema again, so all tables but `calls` are copied and made anew.
CREATE TABLE old_runs AS SELECT * FROM runs;
CREATE TABLE old_cells AS SELECT * FROM cells;
DROP TABLE cells;
DROP TABLE runs;

-- `name` is the id as users see it. `version` rises with each write to a run or its cells, so that a coordinator
-- knows when its copy is stale.
CREATE TABLE runs (
    id             INTEGER PRIMARY KEY,
    name           TEXT NOT NULL,
    project        TEXT NOT NULL DEFAULT 'default',
    kind           TEXT NOT NULL,
    campaign       TEXT NOT NULL,
    plan_id        TEXT NOT NULL REFERENCES plans,
    status         TEXT NOT NULL,
    driver         TEXT,
    started_at     INTEGER NOT NULL,
    finished_at    INTEGER,
    progress       TEXT NOT NULL,
    version        INTEGER NOT NULL DEFAULT 0,
    planned_trials INTEGER NOT NULL,
    repair         INTEGER NOT NULL,
    scheduled      INTEGER NOT NULL,
    applied        INTEGER NOT NULL DEFAULT 0,
    cases          INTEGER NOT NULL,
    has_cases      INTEGER NOT NULL DEFAULT 0,
    simulated      INTEGER NOT NULL,
    seed           INTEGER NOT NULL,
    require        REAL,
    source_id      INTEGER,
    currency       TEXT NOT NULL DEFAULT 'USD',
    author         TEXT
) STRICT;
INSERT INTO runs (id, kind, campaign, plan_id, status, driver, started_at, finished_at, progress,
    planned_trials, repair, scheduled, cases, simulated, seed, require, name)
SELECT id, kind, campaign, plan_id, status, driver, started_at, finished_at, progress,
    outline ->> '$.trials', outline ->> '$.repair', outline ->> '$.scheduled', outline ->> '$.cases',
    outline ->> '$.simulated', outline ->> '$.seed', outline ->> '$.require',
    substr('0123456789abcdefghjkmnpqrstvwxyz', CAST((id >> 35) & 31 AS INTEGER) + 1, 1)
        || substr('0123456789abcdefghjkmnpqrstvwxyz', CAST((id >> 30) & 31 AS INTEGER) + 1, 1)
        || substr('0123456789abcdefghjkmnpqrstvwxyz', CAST((id >> 25) & 31 AS INTEGER) + 1, 1)
        || substr('0123456789abcdefghjkmnpqrstvwxyz', CAST((id >> 20) & 31 AS INTEGER) + 1, 1)
        || substr('0123456789abcdefghjkmnpqrstvwxyz', CAST((id >> 15) & 31 AS INTEGER) + 1, 1)
        || substr('0123456789abcdefghjkmnpqrstvwxyz', CAST((id >> 10) & 31 AS INTEGER) + 1, 1)
        || substr('0123456789abcdefghjkmnpqrstvwxyz', CAST((id >> 5) & 31 AS INTEGER) + 1, 1)
        || substr('0123456789abcdefghjkmnpqrstvwxyz', CAST((id >> 0) & 31 AS INTEGER) + 1, 1)
FROM old_runs;
UPDATE runs SET source_id = source.id FROM old_runs, runs AS source
WHERE runs.kind = 'regrade' AND old_runs.id = runs.id AND source.name = old_runs.outline ->> '$.source';
DROP TABLE old_runs;
CREATE INDEX runs_by_time ON runs (project, started_at, id) WHERE kind <> 'canary';
CREATE INDEX runs_by_campaign ON runs (project, campaign, started_at, id) WHERE kind <> 'canary';
CREATE INDEX runs_running ON runs (started_at) WHERE status = 'running';

-- `inputs` and `input_rate` are the number of a cell's cases and the mean of their rates, where cases repeat.
-- `missed_by_slice` or `missed_by_field` is a bound of `require` that such a part of the cell misses.
CREATE TABLE cells (
    run_id                    INTEGER NOT NULL REFERENCES runs,
    cell                      INTEGER NOT NULL,
    model                     TEXT NOT NULL,
    schema_version            TEXT NOT NULL,
    prompt_version            TEXT NOT NULL,
    mode                      TEXT NOT NULL,
    revision                  TEXT NOT NULL,
    trials                    INTEGER NOT NULL,
    parsed                    INTEGER NOT NULL,
    conformant                INTEGER NOT NULL,
    passed                    INTEGER NOT NULL,
    unmeasured                INTEGER NOT NULL,
    redrawn                   INTEGER NOT NULL,
    replayed                  INTEGER NOT NULL,
    method                    TEXT NOT NULL,
    stopped_early             INTEGER NOT NULL,
    progress                  TEXT NOT NULL,
    calls                     INTEGER NOT NULL,
    answers                   INTEGER NOT NULL,
    metered                   INTEGER NOT NULL,
    input_tokens              INTEGER NOT NULL,
    output_tokens             INTEGER NOT NULL,
    cached_tokens             INTEGER NOT NULL,
    reasoning_tokens          INTEGER NOT NULL,
    guessed_input_tokens      INTEGER NOT NULL,
    guessed_output_tokens     INTEGER NOT NULL,
    cost                      REAL,
    unpriced                  INTEGER NOT NULL,
    retried                   INTEGER NOT NULL,
    cache_write_tokens        INTEGER NOT NULL,
    priced_cached_tokens      INTEGER NOT NULL,
    priced_cache_write_tokens INTEGER NOT NULL,
    lower_bound               REAL,
    upper_bound               REAL,
    inputs                    INTEGER,
    input_rate                REAL,
    missed_by_slice           REAL,
    missed_by_field           REAL,
    PRIMARY KEY (run_id, cell)
) STRICT, WITHOUT ROWID;
INSERT INTO cells
SELECT run_id, cell, model, schema_version, prompt_version, mode, revision,
    trials, parsed, conformant, passed, unmeasured, redrawn, replayed, method, stopped_early,
    json_remove(progress, '$.spend'),
    progress ->> '$.spend.calls', progress ->> '$.spend.answers', progress ->> '$.spend.metered',
    progress ->> '$.spend.usage.input', progress ->> '$.spend.usage.output',
    progress ->> '$.spend.usage.cached', progress ->> '$.spend.usage.reasoning',
    progress ->> '$.spend.guessed.input', progress ->> '$.spend.guessed.output', progress ->> '$.spend.cost',
    0, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL
FROM old_cells;
DROP TABLE old_cells;

-- `tool_calls` has their names, and the places of their arguments in `output`. `cost` is as the provider reported it.
ALTER TABLE calls ADD COLUMN fault_kind TEXT;
ALTER TABLE calls ADD COLUMN tool_calls TEXT;
ALTER TABLE calls ADD COLUMN cost REAL;
ALTER TABLE calls ADD COLUMN first_token_ms INTEGER;
ALTER TABLE calls ADD COLUMN input_tokens INTEGER;
ALTER TABLE calls ADD COLUMN output_tokens INTEGER;
ALTER TABLE calls ADD COLUMN cached_tokens INTEGER;
ALTER TABLE calls ADD COLUMN reasoning_tokens INTEGER;
ALTER TABLE calls ADD COLUMN cache_write_tokens INTEGER;
UPDATE calls SET
    fault_kind = fault ->> '$.kind',
    fault = fault ->> '$.message',
    input_tokens = usage ->> '$.input',
    output_tokens = usage ->> '$.output',
    cached_tokens = usage ->> '$.cached',
    reasoning_tokens = usage ->> '$.reasoning'
WHERE fault IS NOT NULL OR usage IS NOT NULL;
ALTER TABLE calls DROP COLUMN usage;

CREATE TABLE old_tallies AS SELECT * FROM tallies;
DROP TABLE tallies;
-- What is counted for each cell. `kind` says which of the other columns of the key are used:
--   failure                        gate, name (the reason), path
--   unmeasured, fault, wrapping    name
--   served                         name (the model), fingerprint
--   latency, first_token, shape    number (milliseconds, a hash)
--   null                           path
--   field                          name (the finding), path
--   items                          name (the sum, which is `total`), path
--   wrong_value                    name (the value), path
--   choice                         name (the enum's value), fingerprint (the expected one), path
--   near_miss, leniency            none; name, path
--   expecting                      name (`null` or `value`), number (of fields)
--   tool_step                      name, number (1 where it was taken)
--   tool_expected                  path (the tool)
--   confusion                      path (the expected tool), name (the called one)
CREATE TABLE tallies (
    run_id        INTEGER NOT NULL,
    cell          INTEGER NOT NULL,
    kind          TEXT NOT NULL,
    gate          TEXT NOT NULL,
    name          TEXT NOT NULL,
    path          TEXT NOT NULL,
    fingerprint   TEXT NOT NULL,
    number        INTEGER NOT NULL,
    total         INTEGER NOT NULL,
    example_trial INTEGER NOT NULL,
    example       TEXT NOT NULL,
    PRIMARY KEY (run_id, cell, kind, gate, name, path, fingerprint, number)
) STRICT, WITHOUT ROWID;
INSERT INTO tallies
SELECT run_id, cell, (SELECT key FROM json_each(tally)),
    COALESCE(tally ->> '$.failure.gate', ''),
    COALESCE(tally ->> '$.failure.reason',
             tally ->> '$.unmeasured',
             tally ->> '$.fault',
             tally ->> '$.wrapping',
             tally ->> '$.served.model',
             tally ->> '$.field.finding',
             CASE tally ->> '$.expecting.null' WHEN 1 THEN 'null' WHEN 0 THEN 'value' ELSE '' END),
    COALESCE(tally ->> '$.failure.path', tally ->> '$.field.path', tally ->> '$.null', ''),
    COALESCE(tally ->> '$.served.fingerprint', ''),
    COALESCE(tally ->> '$.latency',
             tally ->> '$.shape',
             tally ->> '$.expecting.fields',
             0),
    total, example_trial, example
FROM old_tallies;
DROP TABLE old_tallies;

CREATE TABLE old_trial_reasons AS SELECT * FROM trial_reasons;
DROP TABLE trial_reasons;
-- Why each trial did not pass. An unmeasured trial has no gate, and its kind of fault as the reason.
CREATE TABLE trial_reasons (
    run_id INTEGER NOT NULL,
    gate   TEXT NOT NULL,
    reason TEXT NOT NULL,
    path   TEXT NOT NULL,
    trial  INTEGER NOT NULL,
    PRIMARY KEY (run_id, gate, reason, path, trial)
) STRICT, WITHOUT ROWID;
INSERT INTO trial_reasons
SELECT run_id, COALESCE(reason ->> '$.failure.gate', ''),
    COALESCE(reason ->> '$.failure.reason', reason ->> '$.unmeasured'),
    COALESCE(reason ->> '$.failure.path', ''), trial
FROM old_trial_reasons;
DROP TABLE old_trial_reasons;

CREATE TABLE old_events AS SELECT * FROM events;
DROP TABLE events;
-- `cells` holds what the event says of each cell, in JSON.
CREATE TABLE events (
    id         INTEGER NOT NULL,
    campaign   TEXT NOT NULL,
    deliver_at INTEGER,
    project    TEXT NOT NULL DEFAULT 'default',
    type       TEXT NOT NULL,
    model      TEXT NOT NULL,
    text       TEXT NOT NULL,
    cells      TEXT NOT NULL,
    simulated  INTEGER NOT NULL,
    time       INTEGER NOT NULL,
    run_id     INTEGER NOT NULL,
    PRIMARY KEY (project, id)
) STRICT;
INSERT INTO events
SELECT old_events.id, old_events.campaign, deliver_at, 'default',
    event ->> '$.type', event ->> '$.model', event ->> '$.text', event ->> '$.cells', event ->> '$.simulated',
    CAST(ROUND(unixepoch(event ->> '$.time', 'subsec') * 1000) AS INTEGER), COALESCE(runs.id, 0)
FROM old_events LEFT JOIN runs ON runs.name = event ->> '$.run';
DROP TABLE old_events;
CREATE INDEX events_by_campaign ON events (project, campaign, id);
CREATE INDEX events_to_deliver ON events (deliver_at) WHERE deliver_at IS NOT NULL;
CREATE INDEX events_by_run ON events (run_id);

CREATE TABLE old_campaigns AS SELECT * FROM campaigns;
DROP TABLE campaigns;
CREATE TABLE campaigns (
    project TEXT NOT NULL DEFAULT 'default',
    name    TEXT NOT NULL,
    plan_id TEXT NOT NULL REFERENCES plans,
    due_at  INTEGER,
    state   TEXT NOT NULL,
    PRIMARY KEY (project, name)
) STRICT;
INSERT INTO campaigns (name, plan_id, due_at, state) SELECT name, plan_id, due_at, state FROM old_campaigns;
DROP TABLE old_campaigns;

CREATE TABLE detectors (
    subject INTEGER PRIMARY KEY,
    state   TEXT NOT NULL
) STRICT;
INSERT INTO detectors SELECT subject, memory FROM memories;
DROP TABLE memories;

-- Only a run that an applied campaign started is cancelled with it.
UPDATE runs SET applied = 1 FROM campaigns
WHERE campaigns.name = runs.campaign AND driver IS NULL
    AND (scheduled = 1 OR kind = 'canary' OR campaigns.plan_id = runs.plan_id);

-- The cells that `--baseline latest` holds a run against.
CREATE TABLE baselines (
    run_id    INTEGER NOT NULL,
    base_run  INTEGER NOT NULL,
    base_cell INTEGER NOT NULL,
    PRIMARY KEY (run_id, base_run, base_cell)
) STRICT, WITHOUT ROWID;

-- The views are a promise to users: docs/reference/sql.md. A later migration may add columns to them, and no more.
CREATE VIEW probity_runs AS
SELECT project, campaign, name AS run, kind, status, simulated = 1 AS simulated,
    strftime('%Y-%m-%dT%H:%M:%fZ', started_at / 1000.0, 'unixepoch') AS started_at,
    strftime('%Y-%m-%dT%H:%M:%fZ', finished_at / 1000.0, 'unixepoch') AS finished_at,
    planned_trials, cases, require
FROM runs WHERE kind NOT IN ('canary', 'audited_day');

CREATE VIEW probity_cells AS
SELECT runs.project, runs.campaign, runs.name AS run, runs.kind, strftime('%Y-%m-%dT%H:%M:%fZ', runs.started_at / 1000.0, 'unixepoch') AS started_at, runs.simulated = 1 AS simulated,
    cells.cell, cells.model, cells.schema_version, cells.prompt_version, runs.status, mode, revision,
    trials, parsed, conformant, passed, unmeasured, retried,
    CAST(passed AS REAL) / NULLIF(trials, 0) AS rate, lower_bound, upper_bound,
    calls, input_tokens, output_tokens, cached_tokens, cost, currency
FROM runs JOIN cells ON cells.run_id = runs.id WHERE runs.kind NOT IN ('canary', 'audited_day');

CREATE VIEW probity_trials AS
SELECT runs.project, runs.campaign, runs.name AS run, runs.kind, strftime('%Y-%m-%dT%H:%M:%fZ', trials.time / 1000.0, 'unixepoch') AS time, runs.simulated = 1 AS simulated,
    cells.cell, cells.model, cells.schema_version, cells.prompt_version,
    trials.trial, case_id, outcome, rescued = 1 AS rescued, fault_kind, finish_reason, served_model,
    CASE WHEN runs.kind = 'probe' OR latency_ms > 0 THEN latency_ms END AS latency_ms, first_token_ms,
    calls.input_tokens, calls.output_tokens, output
FROM runs JOIN trials ON trials.run_id = runs.id
JOIN cells ON cells.run_id = runs.id AND cells.cell = trials.cell
LEFT JOIN calls ON calls.run_id = runs.id AND calls.trial = trials.trial AND calls.lease = trials.lease
WHERE runs.kind NOT IN ('canary', 'audited_day');

CREATE VIEW probity_failures AS
SELECT runs.project, runs.campaign, runs.name AS run, runs.kind, strftime('%Y-%m-%dT%H:%M:%fZ', runs.started_at / 1000.0, 'unixepoch') AS started_at, runs.simulated = 1 AS simulated,
    cells.cell, cells.model, cells.schema_version, cells.prompt_version,
    gate, tallies.name AS reason, path, total AS trials, example
FROM runs JOIN cells ON cells.run_id = runs.id
JOIN tallies ON tallies.run_id = runs.id AND tallies.cell = cells.cell
WHERE tallies.kind = 'failure' AND runs.kind NOT IN ('canary', 'audited_day');

CREATE VIEW probity_events AS
SELECT events.id, events.project, events.campaign, runs.name AS run,
    strftime('%Y-%m-%dT%H:%M:%fZ', time / 1000.0, 'unixepoch') AS time, type, model, text, events.simulated = 1 AS simulated
FROM events LEFT JOIN runs ON runs.id = events.run_id;
