-- Gives columns to what was kept in JSON, sets cases apart from plans, and adds the public views.
-- `upgrade.rs` in the store then moves each plan's cases, and fills the cells' bounds.

-- Anything large that users bring, once, by its hash.
CREATE TABLE contents (
    hash  TEXT PRIMARY KEY,
    bytes BLOB NOT NULL
) STRICT;

-- The members of each set of cases. `content` is the hash of a case's variables and labels in `contents`, and
-- `input` that of its variables alone.
CREATE TABLE cases (
    set_id   TEXT NOT NULL,
    position INTEGER NOT NULL,
    case_id  TEXT NOT NULL,
    content  TEXT NOT NULL,
    input    TEXT NOT NULL,
    size     INTEGER NOT NULL,
    PRIMARY KEY (set_id, position)
) STRICT, WITHOUT ROWID;

-- The sets whose members are all there.
CREATE TABLE case_sets (
    id TEXT PRIMARY KEY
) STRICT;

-- `version` rises with each write to a run or its cells, so that a coordinator knows when its copy is stale.
ALTER TABLE runs ADD COLUMN project TEXT NOT NULL DEFAULT 'default';
ALTER TABLE runs ADD COLUMN version INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN planned_trials INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN repair INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN scheduled INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN cases INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN simulated INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN seed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN source_id INTEGER;
ALTER TABLE runs ADD COLUMN require REAL;
ALTER TABLE runs ADD COLUMN currency TEXT NOT NULL DEFAULT 'USD';
UPDATE runs SET
    planned_trials = outline ->> '$.trials',
    repair = outline ->> '$.repair',
    scheduled = outline ->> '$.scheduled',
    cases = outline ->> '$.cases',
    simulated = outline ->> '$.simulated',
    seed = outline ->> '$.seed',
    require = outline ->> '$.require';
-- The id as users see it.
ALTER TABLE runs ADD COLUMN name TEXT NOT NULL DEFAULT '';
UPDATE runs SET name = substr('0123456789abcdefghjkmnpqrstvwxyz', CAST((id >> 35) & 31 AS INTEGER) + 1, 1)
    || substr('0123456789abcdefghjkmnpqrstvwxyz', CAST((id >> 30) & 31 AS INTEGER) + 1, 1)
    || substr('0123456789abcdefghjkmnpqrstvwxyz', CAST((id >> 25) & 31 AS INTEGER) + 1, 1)
    || substr('0123456789abcdefghjkmnpqrstvwxyz', CAST((id >> 20) & 31 AS INTEGER) + 1, 1)
    || substr('0123456789abcdefghjkmnpqrstvwxyz', CAST((id >> 15) & 31 AS INTEGER) + 1, 1)
    || substr('0123456789abcdefghjkmnpqrstvwxyz', CAST((id >> 10) & 31 AS INTEGER) + 1, 1)
    || substr('0123456789abcdefghjkmnpqrstvwxyz', CAST((id >> 5) & 31 AS INTEGER) + 1, 1)
    || substr('0123456789abcdefghjkmnpqrstvwxyz', CAST((id >> 0) & 31 AS INTEGER) + 1, 1);
UPDATE runs SET source_id = source.id FROM (SELECT id, name FROM runs) AS source
WHERE runs.kind = 'regrade' AND source.name = runs.outline ->> '$.source';
ALTER TABLE runs DROP COLUMN outline;

ALTER TABLE cells ADD COLUMN calls INTEGER NOT NULL DEFAULT 0;
ALTER TABLE cells ADD COLUMN answers INTEGER NOT NULL DEFAULT 0;
ALTER TABLE cells ADD COLUMN metered INTEGER NOT NULL DEFAULT 0;
ALTER TABLE cells ADD COLUMN unpriced INTEGER NOT NULL DEFAULT 0;
ALTER TABLE cells ADD COLUMN retried INTEGER NOT NULL DEFAULT 0;
ALTER TABLE cells ADD COLUMN input_tokens INTEGER NOT NULL DEFAULT 0;
ALTER TABLE cells ADD COLUMN output_tokens INTEGER NOT NULL DEFAULT 0;
ALTER TABLE cells ADD COLUMN cached_tokens INTEGER NOT NULL DEFAULT 0;
ALTER TABLE cells ADD COLUMN reasoning_tokens INTEGER NOT NULL DEFAULT 0;
ALTER TABLE cells ADD COLUMN cache_write_tokens INTEGER NOT NULL DEFAULT 0;
ALTER TABLE cells ADD COLUMN priced_cached_tokens INTEGER NOT NULL DEFAULT 0;
ALTER TABLE cells ADD COLUMN priced_cache_write_tokens INTEGER NOT NULL DEFAULT 0;
ALTER TABLE cells ADD COLUMN guessed_input_tokens INTEGER NOT NULL DEFAULT 0;
ALTER TABLE cells ADD COLUMN guessed_output_tokens INTEGER NOT NULL DEFAULT 0;
ALTER TABLE cells ADD COLUMN cost REAL;
ALTER TABLE cells ADD COLUMN lower_bound REAL;
ALTER TABLE cells ADD COLUMN upper_bound REAL;
UPDATE cells SET
    calls = progress ->> '$.spend.calls',
    answers = progress ->> '$.spend.answers',
    metered = progress ->> '$.spend.metered',
    input_tokens = progress ->> '$.spend.usage.input',
    output_tokens = progress ->> '$.spend.usage.output',
    cached_tokens = progress ->> '$.spend.usage.cached',
    reasoning_tokens = progress ->> '$.spend.usage.reasoning',
    guessed_input_tokens = progress ->> '$.spend.guessed.input',
    guessed_output_tokens = progress ->> '$.spend.guessed.output',
    cost = progress ->> '$.spend.cost',
    progress = json_remove(progress, '$.spend');

-- `tool_calls` has their names, and the places of their arguments in `output`. `cost` is as the provider reported it.
ALTER TABLE calls ADD COLUMN fault_kind TEXT;
ALTER TABLE calls ADD COLUMN tool_calls TEXT;
ALTER TABLE calls ADD COLUMN cost REAL;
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

-- What is counted for each cell. `kind` says which of the other columns of the key are used:
--   failure                        gate, name (the reason), path
--   unmeasured, fault, wrapping    name
--   served                         name (the model), fingerprint
--   latency, shape                 number (milliseconds, a hash)
--   null                           path
--   field                          name (the finding), path
--   expecting                      name (`null` or `value`), number (of fields)
CREATE TABLE new_tallies (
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
INSERT INTO new_tallies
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
FROM tallies;
DROP TABLE tallies;
ALTER TABLE new_tallies RENAME TO tallies;

-- Why each trial did not pass. An unmeasured trial has no gate, and its kind of fault as the reason.
CREATE TABLE new_reasons (
    run_id INTEGER NOT NULL,
    gate   TEXT NOT NULL,
    reason TEXT NOT NULL,
    path   TEXT NOT NULL,
    trial  INTEGER NOT NULL,
    PRIMARY KEY (run_id, gate, reason, path, trial)
) STRICT, WITHOUT ROWID;
INSERT INTO new_reasons
SELECT run_id, COALESCE(reason ->> '$.failure.gate', ''),
    COALESCE(reason ->> '$.failure.reason', reason ->> '$.unmeasured'),
    COALESCE(reason ->> '$.failure.path', ''), trial
FROM trial_reasons;
DROP TABLE trial_reasons;
ALTER TABLE new_reasons RENAME TO trial_reasons;

-- `cells` holds what the event says of each cell, in JSON.
ALTER TABLE events ADD COLUMN project TEXT NOT NULL DEFAULT 'default';
ALTER TABLE events ADD COLUMN type TEXT NOT NULL DEFAULT '';
ALTER TABLE events ADD COLUMN model TEXT NOT NULL DEFAULT '';
ALTER TABLE events ADD COLUMN text TEXT NOT NULL DEFAULT '';
ALTER TABLE events ADD COLUMN cells TEXT NOT NULL DEFAULT '';
ALTER TABLE events ADD COLUMN time INTEGER NOT NULL DEFAULT 0;
ALTER TABLE events ADD COLUMN run_id INTEGER NOT NULL DEFAULT 0;
ALTER TABLE events ADD COLUMN simulated INTEGER NOT NULL DEFAULT 0;
UPDATE events SET
    type = event ->> '$.type',
    model = event ->> '$.model',
    text = event ->> '$.text',
    cells = event ->> '$.cells',
    time = CAST(ROUND(unixepoch(event ->> '$.time', 'subsec') * 1000) AS INTEGER),
    simulated = event ->> '$.simulated';
UPDATE events SET run_id = runs.id FROM runs WHERE runs.name = event ->> '$.run';
ALTER TABLE events DROP COLUMN event;
CREATE INDEX events_by_run ON events (run_id);

CREATE TABLE new_campaigns (
    project TEXT NOT NULL DEFAULT 'default',
    name    TEXT NOT NULL,
    plan_id TEXT NOT NULL REFERENCES plans,
    due_at  INTEGER,
    state   TEXT NOT NULL,
    PRIMARY KEY (project, name)
) STRICT;
INSERT INTO new_campaigns (name, plan_id, due_at, state) SELECT name, plan_id, due_at, state FROM campaigns;
DROP TABLE campaigns;
ALTER TABLE new_campaigns RENAME TO campaigns;

ALTER TABLE memories RENAME TO detectors;
ALTER TABLE detectors RENAME COLUMN memory TO state;

-- The views are a promise to users: docs/sql.md. A later migration may add columns to them, and no more.
CREATE VIEW probity_runs AS
SELECT project, campaign, name AS run, kind, status, simulated = 1 AS simulated,
    strftime('%Y-%m-%dT%H:%M:%fZ', started_at / 1000.0, 'unixepoch') AS started_at,
    strftime('%Y-%m-%dT%H:%M:%fZ', finished_at / 1000.0, 'unixepoch') AS finished_at,
    planned_trials, cases, require
FROM runs WHERE kind <> 'canary';

CREATE VIEW probity_cells AS
SELECT runs.project, runs.campaign, runs.name AS run, runs.kind, strftime('%Y-%m-%dT%H:%M:%fZ', runs.started_at / 1000.0, 'unixepoch') AS started_at, runs.simulated = 1 AS simulated,
    cells.cell, cells.model, cells.schema_version, cells.prompt_version, runs.status, mode, revision,
    trials, parsed, conformant, passed, unmeasured, retried,
    CAST(passed AS REAL) / NULLIF(trials, 0) AS rate, lower_bound, upper_bound,
    calls, input_tokens, output_tokens, cached_tokens, cost, currency
FROM runs JOIN cells ON cells.run_id = runs.id WHERE runs.kind <> 'canary';

CREATE VIEW probity_trials AS
SELECT runs.project, runs.campaign, runs.name AS run, runs.kind, strftime('%Y-%m-%dT%H:%M:%fZ', trials.time / 1000.0, 'unixepoch') AS time, runs.simulated = 1 AS simulated,
    cells.cell, cells.model, cells.schema_version, cells.prompt_version,
    trials.trial, case_id, outcome, rescued = 1 AS rescued, fault_kind, finish_reason, served_model,
    CASE WHEN runs.kind <> 'audit' THEN latency_ms END AS latency_ms, calls.input_tokens, calls.output_tokens, output
FROM runs JOIN trials ON trials.run_id = runs.id
JOIN cells ON cells.run_id = runs.id AND cells.cell = trials.cell
LEFT JOIN calls ON calls.run_id = runs.id AND calls.trial = trials.trial AND calls.lease = trials.lease
WHERE runs.kind <> 'canary';

CREATE VIEW probity_failures AS
SELECT runs.project, runs.campaign, runs.name AS run, runs.kind, strftime('%Y-%m-%dT%H:%M:%fZ', runs.started_at / 1000.0, 'unixepoch') AS started_at, runs.simulated = 1 AS simulated,
    cells.cell, cells.model, cells.schema_version, cells.prompt_version,
    gate, tallies.name AS reason, path, total AS trials, example
FROM runs JOIN cells ON cells.run_id = runs.id
JOIN tallies ON tallies.run_id = runs.id AND tallies.cell = cells.cell
WHERE tallies.kind = 'failure' AND runs.kind <> 'canary';

CREATE VIEW probity_events AS
SELECT events.id, events.project, events.campaign, runs.name AS run,
    strftime('%Y-%m-%dT%H:%M:%fZ', time / 1000.0, 'unixepoch') AS time, type, model, text, events.simulated = 1 AS simulated
FROM events LEFT JOIN runs ON runs.id = events.run_id;
