-- Gives columns to what was kept in JSON, sets cases apart from plans, and adds the public views.
-- `upgrade.rs` in the store then moves each plan's cases, and fills the cells' bounds and inputs.

-- Anything large that users bring, once in each project, by its hash.
CREATE TABLE contents (
    hash    TEXT NOT NULL,
    project TEXT NOT NULL,
    bytes   BYTEA NOT NULL,
    PRIMARY KEY (hash, project)
);

-- The members of each set of cases. `content` is the hash of a case's variables and labels in `contents`, and
-- `input` that of its variables alone. `slices` has its short variables, as JSON, and `labelled` is the hash of the list
-- of its labels' paths in `contents`.
CREATE TABLE cases (
    project  TEXT NOT NULL,
    set_id   TEXT NOT NULL,
    position BIGINT NOT NULL,
    case_id  TEXT NOT NULL,
    content  TEXT NOT NULL,
    input    TEXT NOT NULL,
    size     BIGINT NOT NULL,
    slices   TEXT NOT NULL,
    labelled TEXT NOT NULL,
    PRIMARY KEY (project, set_id, position)
);

-- The images and PDFs in `contents` that a plan or a set of cases names. `holder` is its id.
CREATE TABLE file_holders (
    project TEXT NOT NULL,
    holder  TEXT NOT NULL,
    hash    TEXT NOT NULL,
    PRIMARY KEY (project, holder, hash)
);
CREATE INDEX file_holders_by_file ON file_holders (project, hash);

-- What a budget was charged for the call of an expired lease. It is taken back if that call is reported after all.
CREATE TABLE lost_calls (
    run_id BIGINT NOT NULL,
    trial  BIGINT NOT NULL,
    lease  BIGINT NOT NULL,
    tokens BIGINT NOT NULL,
    PRIMARY KEY (run_id, trial, lease)
);

-- The slices that a case is in, as JSON.
ALTER TABLE case_counts ADD COLUMN slices TEXT NOT NULL DEFAULT '[]';

-- How many answers of any cell were held against a case's labels.
CREATE TABLE labelled_answers (
    run_id   BIGINT NOT NULL,
    case_key BIGINT NOT NULL,
    total    BIGINT NOT NULL,
    PRIMARY KEY (run_id, case_key)
);

-- What those answers gave in place of a label. `hash` is of the path, the label and the whole value.
CREATE TABLE disputes (
    run_id        BIGINT NOT NULL,
    case_key      BIGINT NOT NULL,
    hash          BIGINT NOT NULL,
    cell          BIGINT NOT NULL,
    total         BIGINT NOT NULL,
    case_id       TEXT NOT NULL,
    path          TEXT NOT NULL,
    given         TEXT NOT NULL,
    label         TEXT NOT NULL,
    example_trial BIGINT NOT NULL,
    PRIMARY KEY (run_id, case_key, hash, cell)
);

-- The sets whose members are all there.
CREATE TABLE case_sets (
    id      TEXT NOT NULL,
    project TEXT NOT NULL,
    PRIMARY KEY (id, project)
);

-- `version` rises with each write to a run or its cells, so that a coordinator knows when its copy is stale.
ALTER TABLE runs
    ADD COLUMN project TEXT NOT NULL DEFAULT 'default',
    ADD COLUMN version BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN planned_trials BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN repair BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN scheduled BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN cases BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN has_cases BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN applied BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN simulated BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN seed BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN source_id BIGINT,
    ADD COLUMN require DOUBLE PRECISION,
      ADD COLUMN currency TEXT NOT NULL DEFAULT 'USD',
  ADD COLUMN author TEXT;
DROP INDEX runs_by_time, runs_by_campaign;
CREATE INDEX runs_by_time ON runs (project, started_at, id) WHERE kind <> 'canary';
CREATE INDEX runs_by_campaign ON runs (project, campaign, started_at, id) WHERE kind <> 'canary';
UPDATE runs SET
    planned_trials = (outline::json #>> '{trials}')::BIGINT,
    repair = (outline::json #>> '{repair}')::BIGINT,
    scheduled = (outline::json #>> '{scheduled}')::BOOLEAN::INTEGER,
    cases = (outline::json #>> '{cases}')::BIGINT,
    simulated = (outline::json #>> '{simulated}')::BOOLEAN::INTEGER,
    seed = (outline::json #>> '{seed}')::BIGINT,
    require = (outline::json #>> '{require}')::DOUBLE PRECISION;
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
WHERE runs.kind = 'regrade' AND source.name = runs.outline::json ->> 'source';
ALTER TABLE runs DROP COLUMN outline;

-- `inputs` and `input_rate` are the number of a cell's cases and the mean of their rates, where cases repeat.
-- `missed_by_slice` or `missed_by_field` is a bound of `require` that such a part of the cell misses.
ALTER TABLE cells
    ADD COLUMN calls BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN answers BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN metered BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN unpriced BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN retried BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN input_tokens BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN output_tokens BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN cached_tokens BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN reasoning_tokens BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN cache_write_tokens BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN priced_cached_tokens BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN priced_cache_write_tokens BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN guessed_input_tokens BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN guessed_output_tokens BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN cost DOUBLE PRECISION,
    ADD COLUMN lower_bound DOUBLE PRECISION,
    ADD COLUMN upper_bound DOUBLE PRECISION,
    ADD COLUMN missed_by_slice DOUBLE PRECISION,
    ADD COLUMN missed_by_field DOUBLE PRECISION,
    ADD COLUMN inputs BIGINT,
    ADD COLUMN input_rate DOUBLE PRECISION;
UPDATE cells SET
    calls = (progress::json #>> '{spend,calls}')::BIGINT,
    answers = (progress::json #>> '{spend,answers}')::BIGINT,
    metered = (progress::json #>> '{spend,metered}')::BIGINT,
    input_tokens = (progress::json #>> '{spend,usage,input}')::BIGINT,
    output_tokens = (progress::json #>> '{spend,usage,output}')::BIGINT,
    cached_tokens = (progress::json #>> '{spend,usage,cached}')::BIGINT,
    reasoning_tokens = (progress::json #>> '{spend,usage,reasoning}')::BIGINT,
    guessed_input_tokens = (progress::json #>> '{spend,guessed,input}')::BIGINT,
    guessed_output_tokens = (progress::json #>> '{spend,guessed,output}')::BIGINT,
    cost = (progress::json #>> '{spend,cost}')::DOUBLE PRECISION,
    progress = (progress::jsonb - 'spend')::TEXT;

-- `tool_calls` has their names, and the places of their arguments in `output`. `cost` is as the provider reported it.
ALTER TABLE calls
    ADD COLUMN fault_kind TEXT,
    ADD COLUMN tool_calls TEXT,
    ADD COLUMN cost DOUBLE PRECISION,
    ADD COLUMN first_token_ms BIGINT,
    ADD COLUMN input_tokens BIGINT,
    ADD COLUMN output_tokens BIGINT,
    ADD COLUMN cached_tokens BIGINT,
    ADD COLUMN reasoning_tokens BIGINT,
    ADD COLUMN cache_write_tokens BIGINT;
UPDATE calls SET
    fault_kind = fault::json #>> '{kind}',
    fault = fault::json #>> '{message}',
    input_tokens = (usage::json #>> '{input}')::BIGINT,
    output_tokens = (usage::json #>> '{output}')::BIGINT,
    cached_tokens = (usage::json #>> '{cached}')::BIGINT,
    reasoning_tokens = (usage::json #>> '{reasoning}')::BIGINT
WHERE fault IS NOT NULL OR usage IS NOT NULL;
ALTER TABLE calls DROP COLUMN usage;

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
CREATE TABLE new_tallies (
    run_id        BIGINT NOT NULL,
    cell          BIGINT NOT NULL,
    kind          TEXT NOT NULL,
    gate          TEXT NOT NULL,
    name          TEXT NOT NULL,
    path          TEXT NOT NULL,
    fingerprint   TEXT NOT NULL,
    number        BIGINT NOT NULL,
    total         BIGINT NOT NULL,
    example_trial BIGINT NOT NULL,
    example       TEXT NOT NULL,
    PRIMARY KEY (run_id, cell, kind, gate, name, path, fingerprint, number)
);
INSERT INTO new_tallies
SELECT run_id, cell, (SELECT json_object_keys(tally::json)),
    COALESCE(tally::json #>> '{failure,gate}', ''),
    COALESCE(tally::json #>> '{failure,reason}',
             tally::json #>> '{unmeasured}',
             tally::json #>> '{fault}',
             tally::json #>> '{wrapping}',
             tally::json #>> '{served,model}',
             tally::json #>> '{field,finding}',
             CASE (tally::json #>> '{expecting,"null"}')::BOOLEAN::INTEGER WHEN 1 THEN 'null' WHEN 0 THEN 'value' ELSE '' END),
    COALESCE(tally::json #>> '{failure,path}', tally::json #>> '{field,path}', tally::json #>> '{"null"}', ''),
    COALESCE(tally::json #>> '{served,fingerprint}', ''),
    COALESCE((tally::json #>> '{latency}')::BIGINT,
             (tally::json #>> '{shape}')::BIGINT,
             (tally::json #>> '{expecting,fields}')::BIGINT,
             0),
    total, example_trial, example
FROM tallies;
DROP TABLE tallies;
ALTER TABLE new_tallies RENAME TO tallies;

-- Why each trial did not pass. An unmeasured trial has no gate, and its kind of fault as the reason.
CREATE TABLE new_reasons (
    run_id BIGINT NOT NULL,
    gate   TEXT NOT NULL,
    reason TEXT NOT NULL,
    path   TEXT NOT NULL,
    trial  BIGINT NOT NULL,
    PRIMARY KEY (run_id, gate, reason, path, trial)
);
INSERT INTO new_reasons
SELECT run_id, COALESCE(reason::json #>> '{failure,gate}', ''),
    COALESCE(reason::json #>> '{failure,reason}', reason::json #>> '{unmeasured}'),
    COALESCE(reason::json #>> '{failure,path}', ''), trial
FROM trial_reasons;
DROP TABLE trial_reasons;
ALTER TABLE new_reasons RENAME TO trial_reasons;

-- `cells` holds what the event says of each cell, in JSON.
ALTER TABLE events
    ADD COLUMN project TEXT NOT NULL DEFAULT 'default',
    ADD COLUMN type TEXT NOT NULL DEFAULT '',
    ADD COLUMN model TEXT NOT NULL DEFAULT '',
    ADD COLUMN text TEXT NOT NULL DEFAULT '',
    ADD COLUMN cells TEXT NOT NULL DEFAULT '',
    ADD COLUMN time BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN run_id BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN simulated BIGINT NOT NULL DEFAULT 0;
UPDATE events SET
    type = event::json #>> '{type}',
    model = event::json #>> '{model}',
    text = event::json #>> '{text}',
    cells = event::json #>> '{cells}',
    time = ROUND(EXTRACT(EPOCH FROM (event::json #>> '{time}')::TIMESTAMPTZ) * 1000),
    simulated = (event::json #>> '{simulated}')::BOOLEAN::INTEGER;
UPDATE events SET run_id = runs.id FROM runs WHERE runs.name = event::json ->> 'run';
ALTER TABLE events DROP COLUMN event, DROP COLUMN deliveries, DROP CONSTRAINT events_pkey, ADD PRIMARY KEY (project, id);
DROP INDEX events_by_campaign;
CREATE INDEX events_by_campaign ON events (project, campaign, id);
CREATE INDEX events_by_run ON events (run_id);

CREATE TABLE new_campaigns (
    project TEXT NOT NULL DEFAULT 'default',
    name    TEXT NOT NULL,
    plan_id TEXT NOT NULL REFERENCES plans,
    due_at  BIGINT,
    state   TEXT NOT NULL,
    PRIMARY KEY (project, name)
);
INSERT INTO new_campaigns (name, plan_id, due_at, state) SELECT name, plan_id, due_at, state FROM campaigns;
DROP TABLE campaigns;
ALTER TABLE new_campaigns RENAME TO campaigns;

ALTER TABLE memories RENAME TO detectors;
ALTER TABLE detectors RENAME COLUMN memory TO state;

-- Only a run that an applied campaign started is cancelled with it.
UPDATE runs SET applied = 1 FROM campaigns
WHERE campaigns.name = runs.campaign AND driver IS NULL
    AND (scheduled = 1 OR kind = 'canary' OR campaigns.plan_id = runs.plan_id);

-- The cells that `--baseline latest` holds a run against.
CREATE TABLE baselines (
    run_id    BIGINT NOT NULL,
    base_run  BIGINT NOT NULL,
    base_cell BIGINT NOT NULL,
    PRIMARY KEY (run_id, base_run, base_cell)
);

-- The views are a promise to users: docs/reference/sql.md. A later migration may add columns to them, and no more.
CREATE VIEW probity_runs AS
SELECT project, campaign, name AS run, kind, status, simulated = 1 AS simulated,
    to_timestamp(started_at / 1000.0) AS started_at,
    to_timestamp(finished_at / 1000.0) AS finished_at,
    planned_trials, cases, require
FROM runs WHERE kind NOT IN ('canary', 'audited_day');

CREATE VIEW probity_cells AS
SELECT runs.project, runs.campaign, runs.name AS run, runs.kind, to_timestamp(runs.started_at / 1000.0) AS started_at, runs.simulated = 1 AS simulated,
    cells.cell, cells.model, cells.schema_version, cells.prompt_version, runs.status, mode, revision,
    trials, parsed, conformant, passed, unmeasured, retried,
    CAST(passed AS DOUBLE PRECISION) / NULLIF(trials, 0) AS rate, lower_bound, upper_bound,
    calls, input_tokens, output_tokens, cached_tokens, cost, currency
FROM runs JOIN cells ON cells.run_id = runs.id WHERE runs.kind NOT IN ('canary', 'audited_day');

CREATE VIEW probity_trials AS
SELECT runs.project, runs.campaign, runs.name AS run, runs.kind, to_timestamp(trials.time / 1000.0) AS time, runs.simulated = 1 AS simulated,
    cells.cell, cells.model, cells.schema_version, cells.prompt_version,
    trials.trial, case_id, outcome, rescued = 1 AS rescued, fault_kind, finish_reason, served_model,
    CASE WHEN runs.kind = 'probe' OR latency_ms > 0 THEN latency_ms END AS latency_ms, first_token_ms,
    calls.input_tokens, calls.output_tokens, output
FROM runs JOIN trials ON trials.run_id = runs.id
JOIN cells ON cells.run_id = runs.id AND cells.cell = trials.cell
LEFT JOIN calls ON calls.run_id = runs.id AND calls.trial = trials.trial AND calls.lease = trials.lease
WHERE runs.kind NOT IN ('canary', 'audited_day');

CREATE VIEW probity_failures AS
SELECT runs.project, runs.campaign, runs.name AS run, runs.kind, to_timestamp(runs.started_at / 1000.0) AS started_at, runs.simulated = 1 AS simulated,
    cells.cell, cells.model, cells.schema_version, cells.prompt_version,
    gate, tallies.name AS reason, path, total AS trials, example
FROM runs JOIN cells ON cells.run_id = runs.id
JOIN tallies ON tallies.run_id = runs.id AND tallies.cell = cells.cell
WHERE tallies.kind = 'failure' AND runs.kind NOT IN ('canary', 'audited_day');

CREATE VIEW probity_events AS
SELECT events.id, events.project, events.campaign, runs.name AS run,
    to_timestamp(time / 1000.0) AS time, type, model, text, events.simulated = 1 AS simulated
FROM events LEFT JOIN runs ON runs.id = events.run_id;
