CREATE TABLE public._sqlx_migrations (
    version bigint NOT NULL,
    description text NOT NULL,
    installed_on timestamp with time zone DEFAULT now() NOT NULL,
    success boolean NOT NULL,
    checksum bytea NOT NULL,
    execution_time bigint NOT NULL
);
CREATE TABLE public.answer_counts (
    run_id bigint NOT NULL,
    cell bigint NOT NULL,
    case_id text NOT NULL,
    text_hash bigint NOT NULL,
    value_hash bigint,
    total bigint NOT NULL,
    example_trial bigint NOT NULL
);
CREATE TABLE public.calls (
    run_id bigint NOT NULL,
    trial bigint NOT NULL,
    lease bigint NOT NULL,
    finished_at bigint NOT NULL,
    latency_ms bigint NOT NULL,
    http_status bigint,
    request_id text,
    attempt bigint NOT NULL,
    grade text,
    fault text,
    finish text,
    finish_reason text,
    usage text,
    served_model text,
    fingerprint text,
    reply_id text,
    output bytea
);
CREATE TABLE public.campaigns (
    name text NOT NULL,
    plan_id text NOT NULL,
    due_at bigint,
    state text NOT NULL
);
CREATE TABLE public.case_counts (
    run_id bigint NOT NULL,
    cell bigint NOT NULL,
    case_index bigint NOT NULL,
    case_id text NOT NULL,
    trials bigint NOT NULL,
    passed bigint NOT NULL
);
CREATE TABLE public.cells (
    run_id bigint NOT NULL,
    cell bigint NOT NULL,
    model text NOT NULL,
    schema_version text NOT NULL,
    prompt_version text NOT NULL,
    mode text NOT NULL,
    revision text NOT NULL,
    trials bigint NOT NULL,
    parsed bigint NOT NULL,
    conformant bigint NOT NULL,
    passed bigint NOT NULL,
    unmeasured bigint NOT NULL,
    redrawn bigint NOT NULL,
    replayed bigint NOT NULL,
    method text NOT NULL,
    stopped_early bigint NOT NULL,
    progress text NOT NULL
);
CREATE TABLE public.events (
    id bigint NOT NULL,
    campaign text NOT NULL,
    event text NOT NULL,
    deliver_at bigint,
    deliveries bigint NOT NULL
);
CREATE TABLE public.ledgers (
    account text NOT NULL,
    ledger text NOT NULL
);
CREATE TABLE public.logged (
    series bigint NOT NULL,
    "time" bigint NOT NULL,
    hash bigint NOT NULL,
    outcome text NOT NULL,
    run_id bigint NOT NULL,
    seen bigint NOT NULL,
    counted bigint NOT NULL
);
CREATE TABLE public.logged_days (
    series bigint NOT NULL,
    day bigint NOT NULL,
    run_id bigint NOT NULL,
    cell bigint NOT NULL,
    "time" bigint NOT NULL,
    trials bigint NOT NULL,
    parsed bigint NOT NULL,
    conformant bigint NOT NULL,
    passed bigint NOT NULL,
    unmeasured bigint NOT NULL
);
CREATE TABLE public.memories (
    subject bigint NOT NULL,
    memory text NOT NULL
);
CREATE TABLE public.plans (
    id text NOT NULL,
    document bytea NOT NULL
);
CREATE TABLE public.queue (
    run_id bigint NOT NULL,
    trial bigint NOT NULL,
    cell bigint NOT NULL,
    lease bigint NOT NULL,
    worker text,
    account text,
    due_at bigint NOT NULL,
    attempts text NOT NULL,
    repair text
);
CREATE TABLE public.replies (
    run_id bigint NOT NULL,
    cell bigint NOT NULL,
    hash bigint NOT NULL
);
CREATE TABLE public.runs (
    id bigint NOT NULL,
    kind text NOT NULL,
    campaign text NOT NULL,
    plan_id text NOT NULL,
    status text NOT NULL,
    driver text,
    started_at bigint NOT NULL,
    finished_at bigint,
    outline text NOT NULL,
    progress text NOT NULL
);
CREATE TABLE public.tallies (
    run_id bigint NOT NULL,
    cell bigint NOT NULL,
    tally text NOT NULL,
    total bigint NOT NULL,
    example_trial bigint NOT NULL,
    example text NOT NULL
);
CREATE TABLE public.trial_reasons (
    run_id bigint NOT NULL,
    reason text NOT NULL,
    trial bigint NOT NULL
);
CREATE TABLE public.trials (
    run_id bigint NOT NULL,
    trial bigint NOT NULL,
    lease bigint NOT NULL,
    cell bigint NOT NULL,
    case_index bigint NOT NULL,
    case_id text NOT NULL,
    "time" bigint NOT NULL,
    outcome text NOT NULL,
    result text NOT NULL,
    rescued bigint NOT NULL,
    logged_case text
);
CREATE TABLE public.workers (
    id text NOT NULL,
    driver text,
    seen_at bigint NOT NULL,
    profile text NOT NULL
);
INSERT INTO public._sqlx_migrations VALUES (1, '0001_initial', '2026-12-31 16:30:35.009553+00', true, '\x59ff4130a25c6fea93edb81c135c6720217e1de01e9ebf6fbc9b10dadbb4023c4e8806e272e55de9d816914d6bc4502e', 324493358);
INSERT INTO public._sqlx_migrations VALUES (2, '0002_runs_without_canaries', '2026-12-31 16:30:35.009553+00', true, '\xdb7bf396080038e1c052f0cdf9e3f26c62dd560ea728192151b019128eb1fd89d2665c86921d2d076a328c3a12b4d7c8', 39399689);
INSERT INTO public.answer_counts VALUES (834228787249, 0, 'pay-3', 7512132780948220230, 7579461829282723488, 1, 1);
INSERT INTO public.answer_counts VALUES (834228787249, 0, 'pay-2', 7078009396069905039, -1934433510147327088, 1, 2);
INSERT INTO public.answer_counts VALUES (834228787249, 0, 'pay-4', 6887031209880177201, -8105241141024974663, 1, 3);
INSERT INTO public.answer_counts VALUES (834228787249, 0, 'pay-2', 6212969401607120015, 8787522908460603926, 1, 5);
INSERT INTO public.answer_counts VALUES (834228787249, 0, 'pay-2', 6887031209880177201, -8105241141024974663, 1, 8);
INSERT INTO public.answer_counts VALUES (834228787249, 0, 'pay-3', 2323247878155701445, 5148426183903187692, 1, 9);
INSERT INTO public.answer_counts VALUES (834228787249, 0, 'pay-1', -1829332218463258283, -3478629857278747880, 3, 0);
INSERT INTO public.answer_counts VALUES (834228787249, 0, 'pay-4', -8891202860341518466, -4022972767117812531, 2, 6);
INSERT INTO public.answer_counts VALUES (1081386391174, 0, 'pay-1', -1829332218463258283, -3478629857278747880, 3, 0);
INSERT INTO public.answer_counts VALUES (1081386391174, 0, 'pay-2', 6212969401607120015, 8787522908460603926, 1, 5);
INSERT INTO public.answer_counts VALUES (1081386391174, 0, 'pay-2', 6887031209880177201, -8105241141024974663, 1, 8);
INSERT INTO public.answer_counts VALUES (1081386391174, 0, 'pay-2', 7078009396069905039, -1934433510147327088, 1, 2);
INSERT INTO public.answer_counts VALUES (1081386391174, 0, 'pay-3', 2323247878155701445, 5148426183903187692, 1, 9);
INSERT INTO public.answer_counts VALUES (1081386391174, 0, 'pay-3', 7512132780948220230, 7579461829282723488, 1, 1);
INSERT INTO public.answer_counts VALUES (1081386391174, 0, 'pay-4', -8891202860341518466, -4022972767117812531, 2, 6);
INSERT INTO public.answer_counts VALUES (1081386391174, 0, 'pay-4', 6887031209880177201, -8105241141024974663, 1, 3);
INSERT INTO public.answer_counts VALUES (714391548099, 0, 'pay-3', 6887031209880177201, -8105241141024974663, 1, 0);
INSERT INTO public.answer_counts VALUES (714391548099, 0, 'pay-2', 6212969401607120015, 8787522908460603926, 1, 1);
INSERT INTO public.answer_counts VALUES (714391548099, 0, 'pay-4', 649371178456154770, -8514175469431339210, 1, 2);
INSERT INTO public.answer_counts VALUES (714391548099, 0, 'pay-1', 8976776339748156638, 3926195531715559196, 1, 3);
INSERT INTO public.answer_counts VALUES (714391548099, 0, 'pay-4', 2756304482417633363, -4285468073217560622, 1, 4);
INSERT INTO public.answer_counts VALUES (714391548099, 0, 'pay-2', 6887031209880177201, -8105241141024974663, 1, 5);
INSERT INTO public.calls VALUES (834228787249, 0, 1, 1798734635548, 2, 200, NULL, 0, NULL, NULL, 'stop', 'stop', '{"input":30,"output":12,"cached":8,"reasoning":2}', 'model-001', 'fp_1', 'r1', '\x7b22616d6f756e74223a20312e352c202264617465223a206e756c6c2c20227265666572656e6365223a20225041592d31227d');
INSERT INTO public.calls VALUES (834228787249, 1, 1, 1798734635587, 6, 200, NULL, 0, NULL, NULL, 'stop', 'stop', '{"input":30,"output":12,"cached":8,"reasoning":2}', 'model-001', 'fp_1', 'r2', '\x7b22616d6f756e74223a20332e352c202264617465223a20224e2f41222c20227265666572656e6365223a20225041592d33227d');
INSERT INTO public.calls VALUES (834228787249, 2, 1, 1798734635618, 8, 200, NULL, 0, NULL, NULL, 'stop', 'stop', '{"input":30,"output":12,"cached":8,"reasoning":2}', 'model-001', 'fp_1', 'r3', '\x566f696cc3a000206060606a736f6e0a7b22616d6f756e74223a206e756c6c2c202264617465223a2022323032362d30332d3032222c20227265666572656e6365223a20225041592d32227d0a606060');
INSERT INTO public.calls VALUES (834228787249, 3, 1, 1798734635645, 4, 200, NULL, 0, NULL, NULL, 'stop', 'stop', '{"input":30,"output":12,"cached":8,"reasoning":2}', 'model-001', 'fp_1', 'r4', '\x7b22616d6f756e74223a20312c202269742773205c5c2025223a20317d');
INSERT INTO public.calls VALUES (834228787249, 3, 2, 1798734635678, 5, 503, NULL, 1, NULL, '{"kind":"server_error","message":"HTTP 503: Busy"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.calls VALUES (834228787249, 4, 1, 1798734635708, 5, 200, NULL, 0, NULL, NULL, 'stop', 'stop', '{"input":30,"output":12,"cached":8,"reasoning":2}', 'model-001', 'fp_1', 'r6', '\x7b22616d6f756e74223a20312e352c202264617465223a206e756c6c2c20227265666572656e6365223a20225041592d31227d');
INSERT INTO public.calls VALUES (834228787249, 5, 1, 1798734635756, 2, 200, NULL, 0, NULL, NULL, 'stop', 'stop', '{"input":30,"output":12,"cached":8,"reasoning":2}', 'model-001', 'fp_1', 'r7', '\x7b22616d6f756e74223a20322e352c202264617465223a2022323032362d30332d3032222c20227265666572656e6365223a20225041592d32227d');
INSERT INTO public.calls VALUES (834228787249, 6, 1, 1798734635801, 2, 200, NULL, 0, NULL, NULL, 'stop', 'stop', '{"input":30,"output":12,"cached":8,"reasoning":2}', 'model-001', 'fp_1', 'r8', '\x7b22616d6f756e74223a20342e352c202264617465223a20224e2f41222c20227265666572656e6365223a20225041592d34227d');
INSERT INTO public.calls VALUES (834228787249, 7, 1, 1798734635837, 4, 400, NULL, 0, NULL, '{"kind":"rejected","message":"HTTP 400: No"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.calls VALUES (834228787249, 8, 1, 1798734635868, 6, 200, NULL, 0, NULL, NULL, 'stop', 'stop', '{"input":30,"output":12,"cached":8,"reasoning":2}', 'model-001', 'fp_1', 'r10', '\x7b22616d6f756e74223a20312c202269742773205c5c2025223a20317d');
INSERT INTO public.calls VALUES (834228787249, 8, 2, 1798734635905, 7, 200, NULL, 1, '{"wrapping":"bare","violations":[]}', NULL, 'stop', 'stop', '{"input":30,"output":12,"cached":8,"reasoning":2}', 'model-001', 'fp_1', 'r11', '\x7b22616d6f756e74223a20322e352c202264617465223a2022323032362d30332d3032222c20227265666572656e6365223a20225041592d32227d');
INSERT INTO public.calls VALUES (834228787249, 9, 1, 1798734635936, 2, 200, NULL, 0, NULL, NULL, 'stop', 'stop', '{"input":30,"output":12,"cached":8,"reasoning":2}', 'model-001', 'fp_1', 'r12', '\x7b22616d6f756e74223a20332e352c202264617465223a206e756c6c2c20227265666572656e6365223a20225041592d33227d');
INSERT INTO public.calls VALUES (834228787249, 10, 1, 1798734635977, 4, 200, NULL, 0, NULL, NULL, 'stop', 'stop', '{"input":30,"output":12,"cached":8,"reasoning":2}', 'model-001', 'fp_1', 'r13', '\x7b22616d6f756e74223a20312e352c202264617465223a206e756c6c2c20227265666572656e6365223a20225041592d31227d');
INSERT INTO public.calls VALUES (834228787249, 11, 1, 1798734636017, 2, 200, NULL, 0, NULL, NULL, 'stop', 'stop', '{"input":30,"output":12,"cached":8,"reasoning":2}', 'model-001', 'fp_1', 'r14', '\x7b22616d6f756e74223a20342e352c202264617465223a20224e2f41222c20227265666572656e6365223a20225041592d34227d');
INSERT INTO public.calls VALUES (834228787249, 3, 3, 1798734636281, 10, 200, NULL, 1, '{"wrapping":"bare","violations":[]}', NULL, 'stop', 'stop', '{"input":30,"output":12,"cached":8,"reasoning":2}', 'model-001', 'fp_1', 'r15', '\x7b22616d6f756e74223a20342e352c202264617465223a2022323032362d30332d3034222c20227265666572656e6365223a20225041592d34227d');
INSERT INTO public.calls VALUES (1081386391174, 0, 1, 1798734635510, 2, 200, NULL, 0, NULL, NULL, 'stop', 'stop', '{"input":30,"output":12,"cached":8,"reasoning":2}', 'model-001', 'fp_1', 'r1', '\x7b22616d6f756e74223a20312e352c202264617465223a206e756c6c2c20227265666572656e6365223a20225041592d31227d');
INSERT INTO public.calls VALUES (1081386391174, 1, 1, 1798734635548, 6, 200, NULL, 0, NULL, NULL, 'stop', 'stop', '{"input":30,"output":12,"cached":8,"reasoning":2}', 'model-001', 'fp_1', 'r2', '\x7b22616d6f756e74223a20332e352c202264617465223a20224e2f41222c20227265666572656e6365223a20225041592d33227d');
INSERT INTO public.calls VALUES (1081386391174, 2, 1, 1798734635587, 8, 200, NULL, 0, NULL, NULL, 'stop', 'stop', '{"input":30,"output":12,"cached":8,"reasoning":2}', 'model-001', 'fp_1', 'r3', '\x566f696cc3a000206060606a736f6e0a7b22616d6f756e74223a206e756c6c2c202264617465223a2022323032362d30332d3032222c20227265666572656e6365223a20225041592d32227d0a606060');
INSERT INTO public.calls VALUES (1081386391174, 3, 1, 1798734635618, 4, 200, NULL, 0, NULL, NULL, 'stop', 'stop', '{"input":30,"output":12,"cached":8,"reasoning":2}', 'model-001', 'fp_1', 'r4', '\x7b22616d6f756e74223a20312c202269742773205c5c2025223a20317d');
INSERT INTO public.calls VALUES (1081386391174, 4, 1, 1798734635678, 5, 200, NULL, 0, NULL, NULL, 'stop', 'stop', '{"input":30,"output":12,"cached":8,"reasoning":2}', 'model-001', 'fp_1', 'r6', '\x7b22616d6f756e74223a20312e352c202264617465223a206e756c6c2c20227265666572656e6365223a20225041592d31227d');
INSERT INTO public.calls VALUES (1081386391174, 5, 1, 1798734635708, 2, 200, NULL, 0, NULL, NULL, 'stop', 'stop', '{"input":30,"output":12,"cached":8,"reasoning":2}', 'model-001', 'fp_1', 'r7', '\x7b22616d6f756e74223a20322e352c202264617465223a2022323032362d30332d3032222c20227265666572656e6365223a20225041592d32227d');
INSERT INTO public.calls VALUES (1081386391174, 6, 1, 1798734635756, 2, 200, NULL, 0, NULL, NULL, 'stop', 'stop', '{"input":30,"output":12,"cached":8,"reasoning":2}', 'model-001', 'fp_1', 'r8', '\x7b22616d6f756e74223a20342e352c202264617465223a20224e2f41222c20227265666572656e6365223a20225041592d34227d');
INSERT INTO public.calls VALUES (1081386391174, 7, 1, 1798734635801, 4, 400, NULL, 0, NULL, '{"kind":"rejected","message":"HTTP 400: No"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.calls VALUES (1081386391174, 8, 1, 1798734635837, 6, 200, NULL, 0, NULL, NULL, 'stop', 'stop', '{"input":30,"output":12,"cached":8,"reasoning":2}', 'model-001', 'fp_1', 'r10', '\x7b22616d6f756e74223a20312c202269742773205c5c2025223a20317d');
INSERT INTO public.calls VALUES (1081386391174, 9, 1, 1798734635905, 2, 200, NULL, 0, NULL, NULL, 'stop', 'stop', '{"input":30,"output":12,"cached":8,"reasoning":2}', 'model-001', 'fp_1', 'r12', '\x7b22616d6f756e74223a20332e352c202264617465223a206e756c6c2c20227265666572656e6365223a20225041592d33227d');
INSERT INTO public.calls VALUES (1081386391174, 10, 1, 1798734635936, 4, 200, NULL, 0, NULL, NULL, 'stop', 'stop', '{"input":30,"output":12,"cached":8,"reasoning":2}', 'model-001', 'fp_1', 'r13', '\x7b22616d6f756e74223a20312e352c202264617465223a206e756c6c2c20227265666572656e6365223a20225041592d31227d');
INSERT INTO public.calls VALUES (1081386391174, 11, 1, 1798734635977, 2, 200, NULL, 0, NULL, NULL, 'stop', 'stop', '{"input":30,"output":12,"cached":8,"reasoning":2}', 'model-001', 'fp_1', 'r14', '\x7b22616d6f756e74223a20342e352c202264617465223a20224e2f41222c20227265666572656e6365223a20225041592d34227d');
INSERT INTO public.calls VALUES (1039776980538, 0, 1, 1772359200000, 0, NULL, NULL, 0, NULL, NULL, 'stop', NULL, NULL, NULL, NULL, NULL, '\x7b22616d6f756e74223a20312e352c202264617465223a206e756c6c2c20227265666572656e6365223a20225041592d31227d');
INSERT INTO public.calls VALUES (1039776980538, 1, 1, 1772445600000, 0, NULL, NULL, 0, NULL, NULL, 'stop', NULL, NULL, NULL, NULL, NULL, '\x7b22616d6f756e74223a20312e352c202264617465223a206e756c6c2c20227265666572656e6365223a20225041592d32227d');
INSERT INTO public.calls VALUES (1039776980538, 2, 1, 1772532000000, 0, NULL, NULL, 0, NULL, NULL, 'stop', NULL, NULL, NULL, NULL, NULL, '\x7b22616d6f756e74223a20312e352c202264617465223a206e756c6c2c20227265666572656e6365223a20225041592d33227d');
INSERT INTO public.calls VALUES (714391548099, 0, 1, 1798734637682, 7, 200, NULL, 0, NULL, NULL, 'stop', 'stop', '{"input":30,"output":12,"cached":8,"reasoning":2}', 'model-001', 'fp_1', 'r16', '\x7b22616d6f756e74223a20312c202269742773205c5c2025223a20317d');
INSERT INTO public.calls VALUES (714391548099, 0, 2, 1798734637731, 4, 200, NULL, 1, '{"wrapping":"bare","violations":[]}', NULL, 'stop', 'stop', '{"input":30,"output":12,"cached":8,"reasoning":2}', 'model-001', 'fp_1', 'r17', '\x7b22616d6f756e74223a20332e352c202264617465223a206e756c6c2c20227265666572656e6365223a20225041592d33227d');
INSERT INTO public.calls VALUES (714391548099, 1, 1, 1798734637775, 3, 200, NULL, 0, NULL, NULL, 'stop', 'stop', '{"input":30,"output":12,"cached":8,"reasoning":2}', 'model-001', 'fp_1', 'r18', '\x7b22616d6f756e74223a20322e352c202264617465223a2022323032362d30332d3032222c20227265666572656e6365223a20225041592d32227d');
INSERT INTO public.calls VALUES (714391548099, 2, 1, 1798734637814, 11, 200, NULL, 0, NULL, NULL, 'stop', 'stop', '{"input":30,"output":12,"cached":8,"reasoning":2}', 'model-001', 'fp_1', 'r19', '\x7b22616d6f756e74223a20342e352c202264617465223a2022323032362d30332d3034222c20227265666572656e6365223a20225041592d34227d');
INSERT INTO public.calls VALUES (714391548099, 3, 1, 1798734637853, 5, 200, NULL, 0, NULL, NULL, 'stop', 'stop', '{"input":30,"output":12,"cached":8,"reasoning":2}', 'model-001', 'fp_1', 'r20', '\x7b22616d6f756e74223a20312e352c202264617465223a20224e2f41222c20227265666572656e6365223a20225041592d31227d');
INSERT INTO public.calls VALUES (714391548099, 4, 1, 1798734637897, 3, 200, NULL, 0, NULL, NULL, 'stop', 'stop', '{"input":30,"output":12,"cached":8,"reasoning":2}', 'model-001', 'fp_1', 'r21', '\x566f696cc3a000206060606a736f6e0a7b22616d6f756e74223a206e756c6c2c202264617465223a2022323032362d30332d3034222c20227265666572656e6365223a20225041592d34227d0a606060');
INSERT INTO public.calls VALUES (714391548099, 5, 1, 1798734637942, 9, 200, NULL, 0, NULL, NULL, 'stop', 'stop', '{"input":30,"output":12,"cached":8,"reasoning":2}', 'model-001', 'fp_1', 'r22', '\x7b22616d6f756e74223a20312c202269742773205c5c2025223a20317d');
INSERT INTO public.case_counts VALUES (834228787249, 0, 1, 'pay-2', 3, 1);
INSERT INTO public.case_counts VALUES (834228787249, 0, 2, 'pay-3', 2, 1);
INSERT INTO public.case_counts VALUES (834228787249, 0, 0, 'pay-1', 3, 3);
INSERT INTO public.case_counts VALUES (834228787249, 0, 3, 'pay-4', 3, 0);
INSERT INTO public.case_counts VALUES (1081386391174, 0, 0, 'pay-1', 3, 3);
INSERT INTO public.case_counts VALUES (1081386391174, 0, 1, 'pay-2', 3, 1);
INSERT INTO public.case_counts VALUES (1081386391174, 0, 2, 'pay-3', 2, 1);
INSERT INTO public.case_counts VALUES (1081386391174, 0, 3, 'pay-4', 3, 0);
INSERT INTO public.case_counts VALUES (714391548099, 0, 2, 'pay-3', 1, 0);
INSERT INTO public.case_counts VALUES (714391548099, 0, 0, 'pay-1', 1, 0);
INSERT INTO public.case_counts VALUES (714391548099, 0, 3, 'pay-4', 2, 1);
INSERT INTO public.case_counts VALUES (714391548099, 0, 1, 'pay-2', 2, 1);
INSERT INTO public.cells VALUES (834228787249, 0, 'sim:model', 'default', 'default', 'prompt', '9d9ea8f60945-94fe723fd104-680fbe548717-00c5afe3b158-b65f79ae6c80', 11, 11, 9, 5, 1, 0, 0, 'wilson', 0, '{"model":0,"schema":0,"dealt":12,"leased":0,"rejections":0,"stopped":null,"spend":{"calls":15,"answers":13,"metered":13,"usage":{"input":390,"output":156,"cached":104,"reasoning":26},"cost":0.001014,"guessed":{"input":0,"output":0,"cached":0,"reasoning":0}},"greedy":false,"stop_rule":null,"repairing":0,"repairs":[{"answered":2,"rescued":2,"unmeasured":0,"usage":{"input":60,"output":24,"cached":16,"reasoning":4},"cost":0.000156,"latency_ms":17}]}');
INSERT INTO public.cells VALUES (1081386391174, 0, 'sim:model', 'default', 'default', 'prompt', 'f850faf257fe-f850faf257fe-680fbe548717-00c5afe3b158-b65f79ae6c80', 11, 11, 9, 5, 1, 0, 0, 'wilson', 0, '{"model":0,"schema":0,"dealt":0,"leased":0,"rejections":0,"stopped":null,"spend":{"calls":0,"answers":11,"metered":11,"usage":{"input":330,"output":132,"cached":88,"reasoning":22},"cost":null,"guessed":{"input":0,"output":0,"cached":0,"reasoning":0}},"greedy":false,"stop_rule":null,"repairing":0,"repairs":[]}');
INSERT INTO public.cells VALUES (1039776980538, 0, 'logged', 'default', 'default', 'prompt', '2ce5a984f81a-2ce5a984f81a-680fbe548717-00c5afe3b158-b65f79ae6c80', 3, 3, 3, 1, 0, 0, 0, 'wilson', 0, '{"model":0,"schema":0,"dealt":0,"leased":0,"rejections":0,"stopped":null,"spend":{"calls":0,"answers":3,"metered":0,"usage":{"input":0,"output":0,"cached":0,"reasoning":0},"cost":null,"guessed":{"input":0,"output":0,"cached":0,"reasoning":0}},"greedy":false,"stop_rule":null,"repairing":0,"repairs":[]}');
INSERT INTO public.cells VALUES (714391548099, 0, 'sim:model', 'default', 'default', 'prompt', '9d9ea8f60945-94fe723fd104-680fbe548717-00c5afe3b158-b65f79ae6c80', 6, 6, 4, 2, 0, 0, 0, 'wilson', 0, '{"model":0,"schema":0,"dealt":6,"leased":1,"rejections":0,"stopped":null,"spend":{"calls":8,"answers":7,"metered":7,"usage":{"input":210,"output":84,"cached":56,"reasoning":14},"cost":0.000546,"guessed":{"input":0,"output":0,"cached":0,"reasoning":0}},"greedy":false,"stop_rule":null,"repairing":1,"repairs":[{"answered":1,"rescued":1,"unmeasured":0,"usage":{"input":30,"output":12,"cached":8,"reasoning":2},"cost":0.000078,"latency_ms":4}]}');
INSERT INTO public.events VALUES (1, 'payments', '{"id":1,"type":"probe_failing","time":"2026-12-31T16:30:36.281Z","campaign":"payments","model":"sim:model","text":"payments: sim:model cannot be measured, which says nothing of its answers: HTTP 400: No","run":"r8xyj61h","simulated":false,"cells":[]}', 1798734636281, 0);
INSERT INTO public.ledgers VALUES ('153e8b0bab54478e0549495aa1ea9fc7', '{"pools":[{"lanes":{"model":{"offset":0,"heard_at":1798734637.897,"latest_start":1798734637.942,"stated_pace":null,"inferred":{"pace":"Free","calls":23.0,"episode_from":0,"episode_through":0,"anchor":1798734635.51,"accepted":0.0,"loose_run":0.0,"failed_holds":0},"even_at":1798734637.942,"paused_until":0.0,"refused_since":null}},"buckets":[],"granted":23,"uncertain_through":0,"latest_start":1798734637.942,"spent_at":0.0}],"rpm":{"since":0.0,"amount":0.0,"per_minute":0},"tpm":{"since":0.0,"amount":0.0,"per_minute":0}}');
INSERT INTO public.logged VALUES (9153528529490963310, 1772359200000, 5470817152625295844, 'passed', 1039776980538, 1, 1);
INSERT INTO public.logged VALUES (9153528529490963310, 1772445600000, -4929311111084103531, 'rule_failed', 1039776980538, 1, 1);
INSERT INTO public.logged VALUES (9153528529490963310, 1772532000000, 2311746855316818483, 'rule_failed', 1039776980538, 1, 1);
INSERT INTO public.logged_days VALUES (9153528529490963310, 20513, 1039776980538, 0, 1772359200000, 1, 1, 1, 1, 0);
INSERT INTO public.logged_days VALUES (9153528529490963310, 20514, 1039776980538, 0, 1772445600000, 1, 1, 1, 0, 0);
INSERT INTO public.logged_days VALUES (9153528529490963310, 20515, 1039776980538, 0, 1772532000000, 1, 1, 1, 0, 0);
INSERT INTO public.memories VALUES (2791849529829850626, '{"served":["model-001"],"fingerprints":["fp_1"],"suspected":[],"rotating":false,"failing":true,"canary_stopped":false}');
INSERT INTO public.plans VALUES ('70b186d6833ebb05bee31ecf6ae83d18', '\x7b226e616d65223a227061796d656e7473222c22656e64706f696e7473223a5b7b226e616d65223a2273696d222c22617069223a226f70656e6169222c2270726f7669646572223a6e756c6c2c22626173655f75726c223a22687474703a2f2f3132372e302e302e313a33343333352f7631222c226465636c61726564223a747275652c226b65795f656e76223a6e756c6c2c2268656164657273223a5b5d2c226365696c696e6773223a7b2272706d223a6e756c6c2c2274706d223a6e756c6c2c22636f6e63757272656e6379223a6e756c6c7d2c227265757365735f696473223a66616c73652c2274696d656f7574223a7b2273656373223a3330302c226e616e6f73223a307d2c226d61785f6f7574616765223a7b2273656373223a3132302c226e616e6f73223a307d7d5d2c226d6f64656c73223a5b7b226e616d65223a2273696d3a6d6f64656c222c22656e64706f696e74223a302c226964223a226d6f64656c222c226d6f6465223a2270726f6d7074222c22706172616d73223a7b7d2c227072696365223a7b22696e707574223a312e302c226f7574707574223a342e307d7d5d2c22736368656d6173223a5b7b226e616d65223a2264656661756c74222c22646f63756d656e74223a7b2274797065223a226f626a656374222c2270726f70657274696573223a7b22616d6f756e74223a7b2274797065223a5b226e756d626572222c226e756c6c225d7d2c2264617465223a7b2274797065223a5b22737472696e67222c226e756c6c225d7d2c227265666572656e6365223a7b2274797065223a22737472696e67227d7d2c227265717569726564223a5b22616d6f756e74222c2264617465222c227265666572656e6365225d2c226164646974696f6e616c50726f70657274696573223a66616c73657d2c226472616674223a22323032302d3132227d5d2c2270726f6d707473223a5b7b226e616d65223a2264656661756c74222c2273797374656d223a6e756c6c2c2275736572223a22457874726163743a207b7b206d657373616765207d7d227d5d2c226361736573223a5b7b226964223a227061792d31222c227661726961626c6573223a7b226964223a227061792d31222c226d657373616765223a225061796d656e74206f6620312e35302c20726566205041592d312e227d2c22657870656374223a7b22616d6f756e74223a312e352c2264617465223a6e756c6c7d7d2c7b226964223a227061792d32222c227661726961626c6573223a7b226964223a227061792d32222c226d657373616765223a225061796d656e74206f6620322e35302c20726566205041592d322e227d2c22657870656374223a7b22616d6f756e74223a322e352c2264617465223a22323032362d30332d3032227d7d2c7b226964223a227061792d33222c227661726961626c6573223a7b226964223a227061792d33222c226d657373616765223a225061796d656e74206f6620332e35302c20726566205041592d332e227d2c22657870656374223a7b22616d6f756e74223a332e352c2264617465223a6e756c6c7d7d2c7b226964223a227061792d34222c227661726961626c6573223a7b226964223a227061792d34222c226d657373616765223a225061796d656e74206f6620342e35302c20726566205041592d342e227d2c22657870656374223a7b22616d6f756e74223a342e352c2264617465223a22323032362d30332d3034227d7d5d2c22616363657074223a5b2262617265222c2266656e636564222c2270726f7365225d2c22636865636b73223a7b2272756c6573223a5b5d2c2267726f756e646564223a5b7b226669656c64223a227265666572656e6365222c22736f75726365223a226d657373616765227d5d2c2265766964656e6365223a5b5d7d2c22747269616c73223a31322c22726570616972223a312c2272657175697265223a302e352c2273746f705f6561726c79223a66616c73652c22627564676574223a7b2263616c6c73223a6e756c6c2c22746f6b656e73223a6e756c6c2c22636f7374223a6e756c6c2c2274696d65223a6e756c6c7d2c227363686564756c65223a6e756c6c2c227761746368223a6e756c6c2c2273696d756c61746564223a66616c73657d');
INSERT INTO public.plans VALUES ('66651a5db2b81af7c7ad9d6cde742200', '\x7b226e616d65223a227061796d656e7473222c22656e64706f696e7473223a5b5d2c226d6f64656c73223a5b5d2c22736368656d6173223a5b7b226e616d65223a2264656661756c74222c22646f63756d656e74223a7b2274797065223a226f626a656374222c2270726f70657274696573223a7b22616d6f756e74223a7b2274797065223a5b226e756d626572222c226e756c6c225d7d2c2264617465223a7b2274797065223a5b22737472696e67222c226e756c6c225d7d2c227265666572656e6365223a7b2274797065223a22737472696e67227d7d2c227265717569726564223a5b22616d6f756e74222c2264617465222c227265666572656e6365225d2c226164646974696f6e616c50726f70657274696573223a66616c73657d2c226472616674223a22323032302d3132227d5d2c2270726f6d707473223a5b5d2c226361736573223a5b7b226964223a227061792d31222c227661726961626c6573223a7b226964223a227061792d31222c226d657373616765223a225061796d656e74206f6620312e35302c20726566205041592d312e227d2c22657870656374223a7b22616d6f756e74223a312e352c2264617465223a6e756c6c7d7d2c7b226964223a227061792d32222c227661726961626c6573223a7b226964223a227061792d32222c226d657373616765223a225061796d656e74206f6620322e35302c20726566205041592d322e227d2c22657870656374223a7b22616d6f756e74223a322e352c2264617465223a22323032362d30332d3032227d7d2c7b226964223a227061792d33222c227661726961626c6573223a7b226964223a227061792d33222c226d657373616765223a225061796d656e74206f6620332e35302c20726566205041592d332e227d2c22657870656374223a7b22616d6f756e74223a332e352c2264617465223a6e756c6c7d7d2c7b226964223a227061792d34222c227661726961626c6573223a7b226964223a227061792d34222c226d657373616765223a225061796d656e74206f6620342e35302c20726566205041592d342e227d2c22657870656374223a7b22616d6f756e74223a342e352c2264617465223a22323032362d30332d3034227d7d5d2c22616363657074223a5b2262617265222c2266656e636564222c2270726f7365225d2c22636865636b73223a7b2272756c6573223a5b5d2c2267726f756e646564223a5b7b226669656c64223a227265666572656e6365222c22736f75726365223a226d657373616765227d5d2c2265766964656e6365223a5b5d7d2c22747269616c73223a302c22726570616972223a302c2272657175697265223a302e352c2273746f705f6561726c79223a66616c73652c22627564676574223a7b2263616c6c73223a6e756c6c2c22746f6b656e73223a6e756c6c2c22636f7374223a6e756c6c2c2274696d65223a6e756c6c7d2c227363686564756c65223a6e756c6c2c227761746368223a6e756c6c2c2273696d756c61746564223a66616c73657d');
INSERT INTO public.plans VALUES ('b416b8ac0d86a8e368ded65eaa990d5e', '\x7b226e616d65223a227061796d656e7473222c22656e64706f696e7473223a5b5d2c226d6f64656c73223a5b5d2c22736368656d6173223a5b7b226e616d65223a2264656661756c74222c22646f63756d656e74223a7b2274797065223a226f626a656374222c2270726f70657274696573223a7b22616d6f756e74223a7b2274797065223a5b226e756d626572222c226e756c6c225d7d2c2264617465223a7b2274797065223a5b22737472696e67222c226e756c6c225d7d2c227265666572656e6365223a7b2274797065223a22737472696e67227d7d2c227265717569726564223a5b22616d6f756e74222c2264617465222c227265666572656e6365225d2c226164646974696f6e616c50726f70657274696573223a66616c73657d2c226472616674223a22323032302d3132227d5d2c2270726f6d707473223a5b5d2c226361736573223a5b5d2c22616363657074223a5b2262617265222c2266656e636564222c2270726f7365225d2c22636865636b73223a7b2272756c6573223a5b5d2c2267726f756e646564223a5b7b226669656c64223a227265666572656e6365222c22736f75726365223a226d657373616765227d5d2c2265766964656e6365223a5b5d7d2c22747269616c73223a302c22726570616972223a302c2272657175697265223a302e352c2273746f705f6561726c79223a66616c73652c22627564676574223a7b2263616c6c73223a6e756c6c2c22746f6b656e73223a6e756c6c2c22636f7374223a6e756c6c2c2274696d65223a6e756c6c7d2c227363686564756c65223a6e756c6c2c227761746368223a6e756c6c2c2273696d756c61746564223a66616c73657d');
INSERT INTO public.queue VALUES (714391548099, 5, 0, 2, 'cb69d2de8560570679c79d70d039fa12', '153e8b0bab54478e0549495aa1ea9fc7', 1798734652942, '{"errors":0,"throttles":0,"deadlines":0,"lost_leases":0,"latest_fault":null,"ticket":{"at":1798734637.942,"serial":23,"tokens":42}}', '{"time":1798734637897,"turns":[{"answer":"{\"amount\": 1, \"it''s \\\\ %\": 1}","feedback":"date is missing, but is required\nreference is missing, but is required\nit''s \\ % is not allowed, and must be left out\n\nReply with the corrected JSON only."}]}');
INSERT INTO public.replies VALUES (834228787249, 0, 3242264856579364269);
INSERT INTO public.replies VALUES (834228787249, 0, 9007568380399883705);
INSERT INTO public.replies VALUES (834228787249, 0, 211449925146040351);
INSERT INTO public.replies VALUES (834228787249, 0, -4183559267235211190);
INSERT INTO public.replies VALUES (834228787249, 0, 6014805354519973425);
INSERT INTO public.replies VALUES (834228787249, 0, -2418742995426248836);
INSERT INTO public.replies VALUES (834228787249, 0, 2163155433469718376);
INSERT INTO public.replies VALUES (834228787249, 0, -7863517538588482845);
INSERT INTO public.replies VALUES (834228787249, 0, -4669714750107798177);
INSERT INTO public.replies VALUES (834228787249, 0, -745440468019638898);
INSERT INTO public.replies VALUES (834228787249, 0, 4397980841456015347);
INSERT INTO public.replies VALUES (714391548099, 0, 6003538360834733067);
INSERT INTO public.replies VALUES (714391548099, 0, 8240204237640974975);
INSERT INTO public.replies VALUES (714391548099, 0, 8729170029700910612);
INSERT INTO public.replies VALUES (714391548099, 0, 1235648867538782547);
INSERT INTO public.replies VALUES (714391548099, 0, -8511701889807478875);
INSERT INTO public.replies VALUES (714391548099, 0, 5328065837694172837);
INSERT INTO public.runs VALUES (834228787249, 'probe', 'payments', '70b186d6833ebb05bee31ecf6ae83d18', 'incomplete', 'fb52c203f7a531bd3122db47d31b7cda', 1798734635468, 1798734636281, '{"trials":12,"repair":1,"scheduled":false,"source":null,"cases":4,"require":0.5,"accept":["bare","fenced","prose"],"simulated":false,"seed":2391950749}', '{"budget":{"calls":null,"tokens":null,"cost":null,"time":null},"resumed_at":1798734635468,"earlier_ms":0,"seen_at":1798734635468,"served_at":1798734636241,"health":[{"answers":13,"trouble":null,"hold":null,"unserved":null}],"cut_short":null,"pruned":false}');
INSERT INTO public.runs VALUES (1081386391174, 'regrade', 'payments', '66651a5db2b81af7c7ad9d6cde742200', 'incomplete', 'zf3tdnm6', 1798734636705, 1798734636789, '{"trials":12,"repair":0,"scheduled":false,"source":"r8xyj61h","cases":4,"require":0.5,"accept":["bare","fenced","prose"],"simulated":false,"seed":2391950749}', '{"budget":{"calls":null,"tokens":null,"cost":null,"time":null},"resumed_at":1798734636705,"earlier_ms":0,"seen_at":1798734636789,"served_at":0,"health":[],"cut_short":null,"pruned":false}');
INSERT INTO public.runs VALUES (1039776980538, 'audit', 'payments', 'b416b8ac0d86a8e368ded65eaa990d5e', 'complete', 'y8brk7ht', 1798734637145, 1798734637177, '{"trials":0,"repair":0,"scheduled":false,"source":null,"cases":0,"require":0.5,"accept":["bare","fenced","prose"],"simulated":false,"seed":0}', '{"budget":{"calls":null,"tokens":null,"cost":null,"time":null},"resumed_at":1798734637145,"earlier_ms":0,"seen_at":1798734637177,"served_at":0,"health":[],"cut_short":null,"pruned":false}');
INSERT INTO public.runs VALUES (714391548099, 'probe', 'payments', '70b186d6833ebb05bee31ecf6ae83d18', 'running', '5ca44535ed9f5e310f6d282d47578470', 1798734637584, NULL, '{"trials":12,"repair":1,"scheduled":false,"source":null,"cases":4,"require":0.5,"accept":["bare","fenced","prose"],"simulated":false,"seed":3630554058}', '{"budget":{"calls":null,"tokens":null,"cost":null,"time":null},"resumed_at":1798734637584,"earlier_ms":0,"seen_at":1798734637584,"served_at":1798734637942,"health":[{"answers":7,"trouble":null,"hold":null,"unserved":null}],"cut_short":null,"pruned":false}');
INSERT INTO public.tallies VALUES (834228787249, 0, '{"null":"date"}', 4, 0, '');
INSERT INTO public.tallies VALUES (834228787249, 0, '{"unmeasured":"rejected"}', 1, 7, 'HTTP 400: No');
INSERT INTO public.tallies VALUES (834228787249, 0, '{"field":{"path":"date","finding":"placeholder_for_null"}}', 1, 1, '');
INSERT INTO public.tallies VALUES (834228787249, 0, '{"fault":"rejected"}', 1, 7, 'HTTP 400: No');
INSERT INTO public.tallies VALUES (834228787249, 0, '{"failure":{"gate":"contract","reason":"additionalProperties","path":"it''s \\ %"}}', 2, 3, 'it''s \ % is not allowed, and must be left out');
INSERT INTO public.tallies VALUES (834228787249, 0, '{"failure":{"gate":"truth","reason":"silent_null","path":"amount"}}', 1, 2, 'amount is null or missing, but the case expects 2.5');
INSERT INTO public.tallies VALUES (834228787249, 0, '{"wrapping":"fenced"}', 1, 2, '');
INSERT INTO public.tallies VALUES (834228787249, 0, '{"latency":8}', 1, 2, '');
INSERT INTO public.tallies VALUES (834228787249, 0, '{"failure":{"gate":"contract","reason":"required","path":"date"}}', 2, 3, 'date is missing, but is required');
INSERT INTO public.tallies VALUES (834228787249, 0, '{"failure":{"gate":"contract","reason":"required","path":"reference"}}', 2, 3, 'reference is missing, but is required');
INSERT INTO public.tallies VALUES (834228787249, 0, '{"null":"amount"}', 1, 2, '');
INSERT INTO public.tallies VALUES (834228787249, 0, '{"field":{"path":"amount","finding":"silent_null"}}', 1, 2, '');
INSERT INTO public.tallies VALUES (834228787249, 0, '{"latency":6}', 2, 1, '');
INSERT INTO public.tallies VALUES (834228787249, 0, '{"fault":"server_error"}', 1, 3, 'HTTP 503: Busy');
INSERT INTO public.tallies VALUES (834228787249, 0, '{"field":{"path":"date","finding":"right_null"}}', 4, 0, '');
INSERT INTO public.tallies VALUES (834228787249, 0, '{"latency":5}', 1, 4, '');
INSERT INTO public.tallies VALUES (834228787249, 0, '{"shape":6217942089793948226}', 2, 3, '{"shape":{"paths":["amount","it''s \\ %"],"open":[],"missing":["date","reference"],"extra":["it''s \\ %"]},"text":"{\"amount\": 1, \"it''s \\\\ %\": 1}"}');
INSERT INTO public.tallies VALUES (834228787249, 0, '{"expecting":{"null":false,"fields":1}}', 5, 0, '');
INSERT INTO public.tallies VALUES (834228787249, 0, '{"expecting":{"null":true,"fields":1}}', 5, 0, '');
INSERT INTO public.tallies VALUES (834228787249, 0, '{"failure":{"gate":"truth","reason":"placeholder","path":"date"}}', 3, 1, 'date is the placeholder "N/A", but the case expects null');
INSERT INTO public.tallies VALUES (834228787249, 0, '{"wrapping":"bare"}', 10, 0, '');
INSERT INTO public.tallies VALUES (834228787249, 0, '{"latency":2}', 5, 0, '');
INSERT INTO public.tallies VALUES (834228787249, 0, '{"served":{"model":"model-001","fingerprint":"fp_1"}}', 11, 0, '');
INSERT INTO public.tallies VALUES (834228787249, 0, '{"shape":2455995740332805719}', 9, 0, '{"shape":{"paths":["amount","date","reference"],"open":[],"missing":[],"extra":[]},"text":"{\"amount\": 1.5, \"date\": null, \"reference\": \"PAY-1\"}"}');
INSERT INTO public.tallies VALUES (834228787249, 0, '{"field":{"path":"amount","finding":"right"}}', 8, 0, '');
INSERT INTO public.tallies VALUES (834228787249, 0, '{"field":{"path":"date","finding":"placeholder_for_value"}}', 2, 6, '');
INSERT INTO public.tallies VALUES (834228787249, 0, '{"field":{"path":"date","finding":"right"}}', 2, 2, '');
INSERT INTO public.tallies VALUES (834228787249, 0, '{"expecting":{"null":false,"fields":2}}', 4, 2, '');
INSERT INTO public.tallies VALUES (1081386391174, 0, '{"failure":{"gate":"contract","reason":"additionalProperties","path":"it''s \\ %"}}', 2, 3, 'it''s \ % is not allowed, and must be left out');
INSERT INTO public.tallies VALUES (1081386391174, 0, '{"failure":{"gate":"contract","reason":"required","path":"date"}}', 2, 3, 'date is missing, but is required');
INSERT INTO public.tallies VALUES (1081386391174, 0, '{"failure":{"gate":"contract","reason":"required","path":"reference"}}', 2, 3, 'reference is missing, but is required');
INSERT INTO public.tallies VALUES (1081386391174, 0, '{"failure":{"gate":"truth","reason":"placeholder","path":"date"}}', 3, 1, 'date is the placeholder "N/A", but the case expects null');
INSERT INTO public.tallies VALUES (834228787249, 0, '{"latency":4}', 2, 3, '');
INSERT INTO public.tallies VALUES (1081386391174, 0, '{"failure":{"gate":"truth","reason":"silent_null","path":"amount"}}', 1, 2, 'amount is null or missing, but the case expects 2.5');
INSERT INTO public.tallies VALUES (1081386391174, 0, '{"unmeasured":"rejected"}', 1, 7, 'HTTP 400: No');
INSERT INTO public.tallies VALUES (1081386391174, 0, '{"wrapping":"bare"}', 10, 0, '');
INSERT INTO public.tallies VALUES (1081386391174, 0, '{"wrapping":"fenced"}', 1, 2, '');
INSERT INTO public.tallies VALUES (1081386391174, 0, '{"latency":2}', 5, 0, '');
INSERT INTO public.tallies VALUES (1081386391174, 0, '{"latency":4}', 2, 3, '');
INSERT INTO public.tallies VALUES (1081386391174, 0, '{"latency":5}', 1, 4, '');
INSERT INTO public.tallies VALUES (1081386391174, 0, '{"latency":6}', 2, 1, '');
INSERT INTO public.tallies VALUES (1081386391174, 0, '{"latency":8}', 1, 2, '');
INSERT INTO public.tallies VALUES (1081386391174, 0, '{"served":{"model":"model-001","fingerprint":"fp_1"}}', 11, 0, '');
INSERT INTO public.tallies VALUES (1081386391174, 0, '{"shape":2455995740332805719}', 9, 0, '{"shape":{"paths":["amount","date","reference"],"open":[],"missing":[],"extra":[]},"text":"{\"amount\": 1.5, \"date\": null, \"reference\": \"PAY-1\"}"}');
INSERT INTO public.tallies VALUES (1081386391174, 0, '{"shape":6217942089793948226}', 2, 3, '{"shape":{"paths":["amount","it''s \\ %"],"open":[],"missing":["date","reference"],"extra":["it''s \\ %"]},"text":"{\"amount\": 1, \"it''s \\\\ %\": 1}"}');
INSERT INTO public.tallies VALUES (1081386391174, 0, '{"null":"amount"}', 1, 2, '');
INSERT INTO public.tallies VALUES (1081386391174, 0, '{"null":"date"}', 4, 0, '');
INSERT INTO public.tallies VALUES (1081386391174, 0, '{"field":{"path":"amount","finding":"right"}}', 8, 0, '');
INSERT INTO public.tallies VALUES (1081386391174, 0, '{"field":{"path":"amount","finding":"silent_null"}}', 1, 2, '');
INSERT INTO public.tallies VALUES (1081386391174, 0, '{"field":{"path":"date","finding":"right"}}', 2, 2, '');
INSERT INTO public.tallies VALUES (1081386391174, 0, '{"field":{"path":"date","finding":"right_null"}}', 4, 0, '');
INSERT INTO public.tallies VALUES (1081386391174, 0, '{"field":{"path":"date","finding":"placeholder_for_null"}}', 1, 1, '');
INSERT INTO public.tallies VALUES (1081386391174, 0, '{"field":{"path":"date","finding":"placeholder_for_value"}}', 2, 6, '');
INSERT INTO public.tallies VALUES (1081386391174, 0, '{"expecting":{"null":false,"fields":1}}', 5, 0, '');
INSERT INTO public.tallies VALUES (1081386391174, 0, '{"expecting":{"null":false,"fields":2}}', 4, 2, '');
INSERT INTO public.tallies VALUES (1081386391174, 0, '{"expecting":{"null":true,"fields":1}}', 5, 0, '');
INSERT INTO public.tallies VALUES (1039776980538, 0, '{"failure":{"gate":"truth","reason":"silent_null","path":"date"}}', 1, 1, 'date is null or missing, but the case expects "2026-03-02"');
INSERT INTO public.tallies VALUES (1039776980538, 0, '{"failure":{"gate":"truth","reason":"wrong_value","path":"amount"}}', 2, 1, 'amount is 1.5, but the case expects 2.5');
INSERT INTO public.tallies VALUES (1039776980538, 0, '{"wrapping":"bare"}', 3, 0, '');
INSERT INTO public.tallies VALUES (1039776980538, 0, '{"served":{"model":null,"fingerprint":null}}', 3, 0, '');
INSERT INTO public.tallies VALUES (1039776980538, 0, '{"shape":2455995740332805719}', 3, 0, '{"shape":{"paths":["amount","date","reference"],"open":[],"missing":[],"extra":[]},"text":"{\"amount\": 1.5, \"date\": null, \"reference\": \"PAY-1\"}"}');
INSERT INTO public.tallies VALUES (1039776980538, 0, '{"null":"date"}', 3, 0, '');
INSERT INTO public.tallies VALUES (1039776980538, 0, '{"field":{"path":"amount","finding":"right"}}', 1, 0, '');
INSERT INTO public.tallies VALUES (1039776980538, 0, '{"field":{"path":"amount","finding":"wrong_value"}}', 2, 1, '');
INSERT INTO public.tallies VALUES (1039776980538, 0, '{"field":{"path":"date","finding":"right_null"}}', 2, 0, '');
INSERT INTO public.tallies VALUES (1039776980538, 0, '{"field":{"path":"date","finding":"silent_null"}}', 1, 1, '');
INSERT INTO public.tallies VALUES (1039776980538, 0, '{"expecting":{"null":false,"fields":1}}', 2, 0, '');
INSERT INTO public.tallies VALUES (1039776980538, 0, '{"expecting":{"null":false,"fields":2}}', 1, 1, '');
INSERT INTO public.tallies VALUES (1039776980538, 0, '{"expecting":{"null":true,"fields":1}}', 2, 0, '');
INSERT INTO public.tallies VALUES (714391548099, 0, '{"latency":7}', 1, 0, '');
INSERT INTO public.tallies VALUES (714391548099, 0, '{"latency":3}', 2, 1, '');
INSERT INTO public.tallies VALUES (714391548099, 0, '{"shape":2455995740332805719}', 4, 1, '{"shape":{"paths":["amount","date","reference"],"open":[],"missing":[],"extra":[]},"text":"{\"amount\": 2.5, \"date\": \"2026-03-02\", \"reference\": \"PAY-2\"}"}');
INSERT INTO public.tallies VALUES (714391548099, 0, '{"latency":11}', 1, 2, '');
INSERT INTO public.tallies VALUES (714391548099, 0, '{"null":"amount"}', 1, 4, '');
INSERT INTO public.tallies VALUES (714391548099, 0, '{"field":{"path":"amount","finding":"silent_null"}}', 1, 4, '');
INSERT INTO public.tallies VALUES (714391548099, 0, '{"field":{"path":"date","finding":"right"}}', 3, 1, '');
INSERT INTO public.tallies VALUES (714391548099, 0, '{"wrapping":"bare"}', 5, 0, '');
INSERT INTO public.tallies VALUES (714391548099, 0, '{"latency":9}', 1, 5, '');
INSERT INTO public.tallies VALUES (714391548099, 0, '{"failure":{"gate":"truth","reason":"placeholder","path":"date"}}', 1, 3, 'date is the placeholder "N/A", but the case expects null');
INSERT INTO public.tallies VALUES (714391548099, 0, '{"latency":5}', 1, 3, '');
INSERT INTO public.tallies VALUES (714391548099, 0, '{"served":{"model":"model-001","fingerprint":"fp_1"}}', 6, 0, '');
INSERT INTO public.tallies VALUES (714391548099, 0, '{"shape":6217942089793948226}', 2, 0, '{"shape":{"paths":["amount","it''s \\ %"],"open":[],"missing":["date","reference"],"extra":["it''s \\ %"]},"text":"{\"amount\": 1, \"it''s \\\\ %\": 1}"}');
INSERT INTO public.tallies VALUES (714391548099, 0, '{"field":{"path":"amount","finding":"right"}}', 3, 1, '');
INSERT INTO public.tallies VALUES (714391548099, 0, '{"field":{"path":"date","finding":"placeholder_for_null"}}', 1, 3, '');
INSERT INTO public.tallies VALUES (714391548099, 0, '{"expecting":{"null":false,"fields":1}}', 1, 3, '');
INSERT INTO public.tallies VALUES (714391548099, 0, '{"expecting":{"null":true,"fields":1}}', 1, 3, '');
INSERT INTO public.tallies VALUES (714391548099, 0, '{"failure":{"gate":"truth","reason":"silent_null","path":"amount"}}', 1, 4, 'amount is null or missing, but the case expects 4.5');
INSERT INTO public.tallies VALUES (714391548099, 0, '{"wrapping":"fenced"}', 1, 4, '');
INSERT INTO public.tallies VALUES (714391548099, 0, '{"expecting":{"null":false,"fields":2}}', 3, 1, '');
INSERT INTO public.tallies VALUES (714391548099, 0, '{"failure":{"gate":"contract","reason":"additionalProperties","path":"it''s \\ %"}}', 2, 0, 'it''s \ % is not allowed, and must be left out');
INSERT INTO public.tallies VALUES (714391548099, 0, '{"failure":{"gate":"contract","reason":"required","path":"date"}}', 2, 0, 'date is missing, but is required');
INSERT INTO public.tallies VALUES (714391548099, 0, '{"failure":{"gate":"contract","reason":"required","path":"reference"}}', 2, 0, 'reference is missing, but is required');
INSERT INTO public.trial_reasons VALUES (834228787249, '{"failure":{"gate":"truth","reason":"placeholder","path":"date"}}', 1);
INSERT INTO public.trial_reasons VALUES (834228787249, '{"failure":{"gate":"truth","reason":"silent_null","path":"amount"}}', 2);
INSERT INTO public.trial_reasons VALUES (834228787249, '{"failure":{"gate":"contract","reason":"required","path":"date"}}', 3);
INSERT INTO public.trial_reasons VALUES (834228787249, '{"failure":{"gate":"contract","reason":"required","path":"reference"}}', 3);
INSERT INTO public.trial_reasons VALUES (834228787249, '{"failure":{"gate":"contract","reason":"additionalProperties","path":"it''s \\ %"}}', 3);
INSERT INTO public.trial_reasons VALUES (834228787249, '{"failure":{"gate":"truth","reason":"placeholder","path":"date"}}', 6);
INSERT INTO public.trial_reasons VALUES (834228787249, '{"unmeasured":"rejected"}', 7);
INSERT INTO public.trial_reasons VALUES (834228787249, '{"failure":{"gate":"contract","reason":"required","path":"date"}}', 8);
INSERT INTO public.trial_reasons VALUES (834228787249, '{"failure":{"gate":"contract","reason":"required","path":"reference"}}', 8);
INSERT INTO public.trial_reasons VALUES (834228787249, '{"failure":{"gate":"contract","reason":"additionalProperties","path":"it''s \\ %"}}', 8);
INSERT INTO public.trial_reasons VALUES (834228787249, '{"failure":{"gate":"truth","reason":"placeholder","path":"date"}}', 11);
INSERT INTO public.trial_reasons VALUES (1081386391174, '{"failure":{"gate":"truth","reason":"placeholder","path":"date"}}', 1);
INSERT INTO public.trial_reasons VALUES (1081386391174, '{"failure":{"gate":"truth","reason":"silent_null","path":"amount"}}', 2);
INSERT INTO public.trial_reasons VALUES (1081386391174, '{"failure":{"gate":"contract","reason":"required","path":"date"}}', 3);
INSERT INTO public.trial_reasons VALUES (1081386391174, '{"failure":{"gate":"contract","reason":"required","path":"reference"}}', 3);
INSERT INTO public.trial_reasons VALUES (1081386391174, '{"failure":{"gate":"contract","reason":"additionalProperties","path":"it''s \\ %"}}', 3);
INSERT INTO public.trial_reasons VALUES (1081386391174, '{"failure":{"gate":"truth","reason":"placeholder","path":"date"}}', 6);
INSERT INTO public.trial_reasons VALUES (1081386391174, '{"unmeasured":"rejected"}', 7);
INSERT INTO public.trial_reasons VALUES (1081386391174, '{"failure":{"gate":"contract","reason":"required","path":"date"}}', 8);
INSERT INTO public.trial_reasons VALUES (1081386391174, '{"failure":{"gate":"contract","reason":"required","path":"reference"}}', 8);
INSERT INTO public.trial_reasons VALUES (1081386391174, '{"failure":{"gate":"contract","reason":"additionalProperties","path":"it''s \\ %"}}', 8);
INSERT INTO public.trial_reasons VALUES (1081386391174, '{"failure":{"gate":"truth","reason":"placeholder","path":"date"}}', 11);
INSERT INTO public.trial_reasons VALUES (1039776980538, '{"failure":{"gate":"truth","reason":"wrong_value","path":"amount"}}', 1);
INSERT INTO public.trial_reasons VALUES (1039776980538, '{"failure":{"gate":"truth","reason":"silent_null","path":"date"}}', 1);
INSERT INTO public.trial_reasons VALUES (1039776980538, '{"failure":{"gate":"truth","reason":"wrong_value","path":"amount"}}', 2);
INSERT INTO public.trial_reasons VALUES (714391548099, '{"failure":{"gate":"contract","reason":"required","path":"date"}}', 0);
INSERT INTO public.trial_reasons VALUES (714391548099, '{"failure":{"gate":"contract","reason":"required","path":"reference"}}', 0);
INSERT INTO public.trial_reasons VALUES (714391548099, '{"failure":{"gate":"contract","reason":"additionalProperties","path":"it''s \\ %"}}', 0);
INSERT INTO public.trial_reasons VALUES (714391548099, '{"failure":{"gate":"truth","reason":"placeholder","path":"date"}}', 3);
INSERT INTO public.trial_reasons VALUES (714391548099, '{"failure":{"gate":"truth","reason":"silent_null","path":"amount"}}', 4);
INSERT INTO public.trial_reasons VALUES (714391548099, '{"failure":{"gate":"contract","reason":"required","path":"date"}}', 5);
INSERT INTO public.trial_reasons VALUES (714391548099, '{"failure":{"gate":"contract","reason":"required","path":"reference"}}', 5);
INSERT INTO public.trial_reasons VALUES (714391548099, '{"failure":{"gate":"contract","reason":"additionalProperties","path":"it''s \\ %"}}', 5);
INSERT INTO public.trials VALUES (834228787249, 0, 1, 0, 0, 'pay-1', 1798734635510, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (834228787249, 1, 1, 0, 2, 'pay-3', 1798734635548, 'rule_failed', '{"measured":{"wrapping":"bare","violations":[{"gate":"truth","reason":"placeholder","path":"date","message":"date is the placeholder \"N/A\", but the case expects null","span":{"start":24,"end":29}}]}}', 0, NULL);
INSERT INTO public.trials VALUES (834228787249, 2, 1, 0, 1, 'pay-2', 1798734635587, 'rule_failed', '{"measured":{"wrapping":"fenced","violations":[{"gate":"truth","reason":"silent_null","path":"amount","message":"amount is null or missing, but the case expects 2.5","span":{"start":27,"end":31}}]}}', 0, NULL);
INSERT INTO public.trials VALUES (834228787249, 4, 1, 0, 0, 'pay-1', 1798734635678, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (834228787249, 5, 1, 0, 1, 'pay-2', 1798734635708, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (834228787249, 6, 1, 0, 3, 'pay-4', 1798734635756, 'rule_failed', '{"measured":{"wrapping":"bare","violations":[{"gate":"truth","reason":"placeholder","path":"date","message":"date is the placeholder \"N/A\", but the case expects \"2026-03-04\"","span":{"start":24,"end":29}}]}}', 0, NULL);
INSERT INTO public.trials VALUES (834228787249, 7, 1, 0, 2, 'pay-3', 1798734635801, 'unmeasured', '{"unmeasured":{"kind":"rejected","message":"HTTP 400: No"}}', 0, NULL);
INSERT INTO public.trials VALUES (834228787249, 8, 1, 0, 1, 'pay-2', 1798734635837, 'contract_failed', '{"measured":{"wrapping":"bare","violations":[{"gate":"contract","reason":"required","path":"date","message":"date is missing, but is required","span":{"start":0,"end":29}},{"gate":"contract","reason":"required","path":"reference","message":"reference is missing, but is required","span":{"start":0,"end":29}},{"gate":"contract","reason":"additionalProperties","path":"it''s \\ %","message":"it''s \\ % is not allowed, and must be left out","span":{"start":14,"end":25}}]}}', 1, NULL);
INSERT INTO public.trials VALUES (834228787249, 9, 1, 0, 2, 'pay-3', 1798734635905, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (834228787249, 10, 1, 0, 0, 'pay-1', 1798734635936, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (834228787249, 11, 1, 0, 3, 'pay-4', 1798734635977, 'rule_failed', '{"measured":{"wrapping":"bare","violations":[{"gate":"truth","reason":"placeholder","path":"date","message":"date is the placeholder \"N/A\", but the case expects \"2026-03-04\"","span":{"start":24,"end":29}}]}}', 0, NULL);
INSERT INTO public.trials VALUES (834228787249, 3, 1, 0, 3, 'pay-4', 1798734635618, 'contract_failed', '{"measured":{"wrapping":"bare","violations":[{"gate":"contract","reason":"required","path":"date","message":"date is missing, but is required","span":{"start":0,"end":29}},{"gate":"contract","reason":"required","path":"reference","message":"reference is missing, but is required","span":{"start":0,"end":29}},{"gate":"contract","reason":"additionalProperties","path":"it''s \\ %","message":"it''s \\ % is not allowed, and must be left out","span":{"start":14,"end":25}}]}}', 1, NULL);
INSERT INTO public.trials VALUES (1081386391174, 0, 1, 0, 0, 'pay-1', 1798734635510, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (1081386391174, 1, 1, 0, 2, 'pay-3', 1798734635548, 'rule_failed', '{"measured":{"wrapping":"bare","violations":[{"gate":"truth","reason":"placeholder","path":"date","message":"date is the placeholder \"N/A\", but the case expects null","span":{"start":24,"end":29}}]}}', 0, NULL);
INSERT INTO public.trials VALUES (1081386391174, 2, 1, 0, 1, 'pay-2', 1798734635587, 'rule_failed', '{"measured":{"wrapping":"fenced","violations":[{"gate":"truth","reason":"silent_null","path":"amount","message":"amount is null or missing, but the case expects 2.5","span":{"start":27,"end":31}}]}}', 0, NULL);
INSERT INTO public.trials VALUES (1081386391174, 3, 1, 0, 3, 'pay-4', 1798734635618, 'contract_failed', '{"measured":{"wrapping":"bare","violations":[{"gate":"contract","reason":"required","path":"date","message":"date is missing, but is required","span":{"start":0,"end":29}},{"gate":"contract","reason":"required","path":"reference","message":"reference is missing, but is required","span":{"start":0,"end":29}},{"gate":"contract","reason":"additionalProperties","path":"it''s \\ %","message":"it''s \\ % is not allowed, and must be left out","span":{"start":14,"end":25}}]}}', 0, NULL);
INSERT INTO public.trials VALUES (1081386391174, 4, 1, 0, 0, 'pay-1', 1798734635678, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (1081386391174, 5, 1, 0, 1, 'pay-2', 1798734635708, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (1081386391174, 6, 1, 0, 3, 'pay-4', 1798734635756, 'rule_failed', '{"measured":{"wrapping":"bare","violations":[{"gate":"truth","reason":"placeholder","path":"date","message":"date is the placeholder \"N/A\", but the case expects \"2026-03-04\"","span":{"start":24,"end":29}}]}}', 0, NULL);
INSERT INTO public.trials VALUES (1081386391174, 7, 1, 0, 2, 'pay-3', 1798734635801, 'unmeasured', '{"unmeasured":{"kind":"rejected","message":"HTTP 400: No"}}', 0, NULL);
INSERT INTO public.trials VALUES (1081386391174, 8, 1, 0, 1, 'pay-2', 1798734635837, 'contract_failed', '{"measured":{"wrapping":"bare","violations":[{"gate":"contract","reason":"required","path":"date","message":"date is missing, but is required","span":{"start":0,"end":29}},{"gate":"contract","reason":"required","path":"reference","message":"reference is missing, but is required","span":{"start":0,"end":29}},{"gate":"contract","reason":"additionalProperties","path":"it''s \\ %","message":"it''s \\ % is not allowed, and must be left out","span":{"start":14,"end":25}}]}}', 0, NULL);
INSERT INTO public.trials VALUES (1081386391174, 9, 1, 0, 2, 'pay-3', 1798734635905, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (1081386391174, 10, 1, 0, 0, 'pay-1', 1798734635936, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (1081386391174, 11, 1, 0, 3, 'pay-4', 1798734635977, 'rule_failed', '{"measured":{"wrapping":"bare","violations":[{"gate":"truth","reason":"placeholder","path":"date","message":"date is the placeholder \"N/A\", but the case expects \"2026-03-04\"","span":{"start":24,"end":29}}]}}', 0, NULL);
INSERT INTO public.trials VALUES (1039776980538, 0, 1, 0, 0, 'pay-1', 1772359200000, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, '{"id":"pay-1","variables":{"id":"pay-1","message":"Payment of 1.50, ref PAY-1."},"expect":{"amount":1.5,"date":null}}');
INSERT INTO public.trials VALUES (1039776980538, 1, 1, 0, 0, 'pay-2', 1772445600000, 'rule_failed', '{"measured":{"wrapping":"bare","violations":[{"gate":"truth","reason":"wrong_value","path":"amount","message":"amount is 1.5, but the case expects 2.5","span":{"start":11,"end":14}},{"gate":"truth","reason":"silent_null","path":"date","message":"date is null or missing, but the case expects \"2026-03-02\"","span":{"start":24,"end":28}}]}}', 0, '{"id":"pay-2","variables":{"id":"pay-2","message":"Payment of 2.50, ref PAY-2."},"expect":{"amount":2.5,"date":"2026-03-02"}}');
INSERT INTO public.trials VALUES (1039776980538, 2, 1, 0, 0, 'pay-3', 1772532000000, 'rule_failed', '{"measured":{"wrapping":"bare","violations":[{"gate":"truth","reason":"wrong_value","path":"amount","message":"amount is 1.5, but the case expects 3.5","span":{"start":11,"end":14}}]}}', 0, '{"id":"pay-3","variables":{"id":"pay-3","message":"Payment of 3.50, ref PAY-3."},"expect":{"amount":3.5,"date":null}}');
INSERT INTO public.trials VALUES (714391548099, 0, 1, 0, 2, 'pay-3', 1798734637618, 'contract_failed', '{"measured":{"wrapping":"bare","violations":[{"gate":"contract","reason":"required","path":"date","message":"date is missing, but is required","span":{"start":0,"end":29}},{"gate":"contract","reason":"required","path":"reference","message":"reference is missing, but is required","span":{"start":0,"end":29}},{"gate":"contract","reason":"additionalProperties","path":"it''s \\ %","message":"it''s \\ % is not allowed, and must be left out","span":{"start":14,"end":25}}]}}', 1, NULL);
INSERT INTO public.trials VALUES (714391548099, 1, 1, 0, 1, 'pay-2', 1798734637731, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (714391548099, 2, 1, 0, 3, 'pay-4', 1798734637775, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (714391548099, 3, 1, 0, 0, 'pay-1', 1798734637814, 'rule_failed', '{"measured":{"wrapping":"bare","violations":[{"gate":"truth","reason":"placeholder","path":"date","message":"date is the placeholder \"N/A\", but the case expects null","span":{"start":24,"end":29}}]}}', 0, NULL);
INSERT INTO public.trials VALUES (714391548099, 4, 1, 0, 3, 'pay-4', 1798734637853, 'rule_failed', '{"measured":{"wrapping":"fenced","violations":[{"gate":"truth","reason":"silent_null","path":"amount","message":"amount is null or missing, but the case expects 4.5","span":{"start":27,"end":31}}]}}', 0, NULL);
INSERT INTO public.trials VALUES (714391548099, 5, 1, 0, 1, 'pay-2', 1798734637897, 'contract_failed', '{"measured":{"wrapping":"bare","violations":[{"gate":"contract","reason":"required","path":"date","message":"date is missing, but is required","span":{"start":0,"end":29}},{"gate":"contract","reason":"required","path":"reference","message":"reference is missing, but is required","span":{"start":0,"end":29}},{"gate":"contract","reason":"additionalProperties","path":"it''s \\ %","message":"it''s \\ % is not allowed, and must be left out","span":{"start":14,"end":25}}]}}', 0, NULL);
INSERT INTO public.workers VALUES ('cb69d2de8560570679c79d70d039fa12', '5ca44535ed9f5e310f6d282d47578470', 1798734637608, '{"id":"cb69d2de8560570679c79d70d039fa12","name":"local","concurrency":1,"endpoints":[{"name":"sim","api":"openai","provider":null,"base_url":"http://127.0.0.1:34335/v1","declared":true,"key_env":null,"headers":[],"ceilings":{"rpm":null,"tpm":null,"concurrency":null},"reuses_ids":false,"timeout":{"secs":300,"nanos":0},"max_outage":{"secs":120,"nanos":0}}]}');
ALTER TABLE ONLY public._sqlx_migrations
    ADD CONSTRAINT _sqlx_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.answer_counts
    ADD CONSTRAINT answer_counts_pkey PRIMARY KEY (run_id, cell, case_id, text_hash);
ALTER TABLE ONLY public.calls
    ADD CONSTRAINT calls_pkey PRIMARY KEY (run_id, trial, lease);
ALTER TABLE ONLY public.campaigns
    ADD CONSTRAINT campaigns_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.case_counts
    ADD CONSTRAINT case_counts_pkey PRIMARY KEY (run_id, cell, case_index);
ALTER TABLE ONLY public.cells
    ADD CONSTRAINT cells_pkey PRIMARY KEY (run_id, cell);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.ledgers
    ADD CONSTRAINT ledgers_pkey PRIMARY KEY (account);
ALTER TABLE ONLY public.logged_days
    ADD CONSTRAINT logged_days_pkey PRIMARY KEY (series, day);
ALTER TABLE ONLY public.logged
    ADD CONSTRAINT logged_pkey PRIMARY KEY (series, "time", hash);
ALTER TABLE ONLY public.memories
    ADD CONSTRAINT memories_pkey PRIMARY KEY (subject);
ALTER TABLE ONLY public.plans
    ADD CONSTRAINT plans_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.queue
    ADD CONSTRAINT queue_pkey PRIMARY KEY (run_id, trial);
ALTER TABLE ONLY public.replies
    ADD CONSTRAINT replies_pkey PRIMARY KEY (run_id, cell, hash);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tallies
    ADD CONSTRAINT tallies_pkey PRIMARY KEY (run_id, cell, tally);
ALTER TABLE ONLY public.trial_reasons
    ADD CONSTRAINT trial_reasons_pkey PRIMARY KEY (run_id, reason, trial);
ALTER TABLE ONLY public.trials
    ADD CONSTRAINT trials_pkey PRIMARY KEY (run_id, trial);
ALTER TABLE ONLY public.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (id);
CREATE INDEX events_by_campaign ON public.events USING btree (campaign, id);
CREATE INDEX events_to_deliver ON public.events USING btree (deliver_at) WHERE (deliver_at IS NOT NULL);
CREATE INDEX queue_waiting ON public.queue USING btree (run_id, cell, due_at, trial) WHERE (worker IS NULL);
CREATE INDEX runs_by_campaign ON public.runs USING btree (campaign, started_at, id) WHERE (kind <> 'canary'::text);
CREATE INDEX runs_by_time ON public.runs USING btree (started_at, id) WHERE (kind <> 'canary'::text);
CREATE INDEX runs_running ON public.runs USING btree (started_at) WHERE (status = 'running'::text);
CREATE INDEX trials_not_passed ON public.trials USING btree (run_id, trial) WHERE (outcome <> 'passed'::text);
ALTER TABLE ONLY public.campaigns
    ADD CONSTRAINT campaigns_plan_id_fkey FOREIGN KEY (plan_id) REFERENCES public.plans(id);
ALTER TABLE ONLY public.cells
    ADD CONSTRAINT cells_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.runs(id);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_plan_id_fkey FOREIGN KEY (plan_id) REFERENCES public.plans(id);
