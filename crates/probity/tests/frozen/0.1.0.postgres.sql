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
INSERT INTO public._sqlx_migrations VALUES (1, '0001_initial', '2026-12-31 07:45:31.715179+00', true, '\x59ff4130a25c6fea93edb81c135c6720217e1de01e9ebf6fbc9b10dadbb4023c4e8806e272e55de9d816914d6bc4502e', 140686513);
INSERT INTO public.answer_counts VALUES (574998431651, 0, 'default', -5294741602766208155, -7370831611800960586, 2, 1);
INSERT INTO public.answer_counts VALUES (574998431651, 0, 'default', -730541687113066660, -7963355593371201509, 2, 2);
INSERT INTO public.answer_counts VALUES (574998431651, 0, 'default', -2914378274032223521, -7370831611800960586, 4, 0);
INSERT INTO public.answer_counts VALUES (574998431651, 0, 'default', 4088561287562761781, NULL, 2, 4);
INSERT INTO public.answer_counts VALUES (1091328859845, 0, 'default', -2914378274032223521, -7370831611800960586, 20, 0);
INSERT INTO public.answer_counts VALUES (593982344466, 0, 'default', -4626537461458806494, 5236875085288294226, 5, 4);
INSERT INTO public.answer_counts VALUES (593982344466, 0, 'default', 4691141479268365036, 3320404949056263377, 15, 0);
INSERT INTO public.calls VALUES (574998431651, 0, 1, 1798703131973, 14, 200, '1', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":4,"cached":0,"reasoning":0}', 'small', NULL, 'chatcmpl-sim-663e9353cb007-1', '\x7b22746f74616c223a2031322e35307d');
INSERT INTO public.calls VALUES (574998431651, 1, 1, 1798703132002, 6, 200, '2', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":7,"cached":0,"reasoning":0}', 'small', NULL, 'chatcmpl-sim-663e9353d2bca-2', '\x6060606a736f6e0a7b22746f74616c223a2031322e35307d0a606060');
INSERT INTO public.calls VALUES (574998431651, 2, 1, 1798703132021, 2, 200, '3', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":6,"cached":0,"reasoning":0}', 'small', NULL, 'chatcmpl-sim-663e9353d81ea-3', '\x7b22746f74616c223a2022646f757a6520e282ac227d');
INSERT INTO public.calls VALUES (574998431651, 2, 2, 1798703132051, 4, 200, '4', 1, '{"wrapping":"bare","violations":[]}', NULL, 'stop', 'stop', '{"input":34,"output":4,"cached":0,"reasoning":0}', 'small', NULL, 'chatcmpl-sim-663e9353de7c0-4', '\x7b22746f74616c223a2031322e35307d');
INSERT INTO public.calls VALUES (574998431651, 3, 1, 1798703132067, 4, 200, '5', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":4,"cached":0,"reasoning":0}', 'small', NULL, 'chatcmpl-sim-663e9353e28d2-5', '\x7b22746f74616c223a2031322e35307d');
INSERT INTO public.calls VALUES (574998431651, 4, 1, 1798703132093, 5, 200, '6', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":2,"cached":0,"reasoning":0}', 'small', NULL, 'chatcmpl-sim-663e9353e89f5-6', '\x536f7272792e');
INSERT INTO public.calls VALUES (574998431651, 4, 2, 1798703132123, 7, 200, '7', 1, '{"wrapping":"bare","violations":[]}', NULL, 'stop', 'stop', '{"input":26,"output":4,"cached":0,"reasoning":0}', 'small', NULL, 'chatcmpl-sim-663e9353f0098-7', '\x7b22746f74616c223a2031322e35307d');
INSERT INTO public.calls VALUES (574998431651, 5, 1, 1798703132158, 3, 200, '8', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":4,"cached":0,"reasoning":0}', 'small', NULL, 'chatcmpl-sim-663e9353f88c2-8', '\x7b22746f74616c223a2031322e35307d');
INSERT INTO public.calls VALUES (574998431651, 6, 1, 1798703132191, 1, 200, '9', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":7,"cached":0,"reasoning":0}', 'small', NULL, 'chatcmpl-sim-663e9354013e5-9', '\x6060606a736f6e0a7b22746f74616c223a2031322e35307d0a606060');
INSERT INTO public.calls VALUES (574998431651, 7, 1, 1798703132227, 6, 200, '10', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":6,"cached":0,"reasoning":0}', 'small', NULL, 'chatcmpl-sim-663e93540805c-10', '\x7b22746f74616c223a2022646f757a6520e282ac227d');
INSERT INTO public.calls VALUES (574998431651, 7, 2, 1798703132249, 1, 200, '11', 1, '{"wrapping":"bare","violations":[]}', NULL, 'stop', 'stop', '{"input":34,"output":4,"cached":0,"reasoning":0}', 'small', NULL, 'chatcmpl-sim-663e93540fef1-11', '\x7b22746f74616c223a2031322e35307d');
INSERT INTO public.calls VALUES (574998431651, 8, 1, 1798703132287, 3, 200, '12', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":4,"cached":0,"reasoning":0}', 'small', NULL, 'chatcmpl-sim-663e935418229-12', '\x7b22746f74616c223a2031322e35307d');
INSERT INTO public.calls VALUES (574998431651, 9, 1, 1798703132310, 2, 200, '13', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":2,"cached":0,"reasoning":0}', 'small', NULL, 'chatcmpl-sim-663e93541d828-13', '\x536f7272792e');
INSERT INTO public.calls VALUES (574998431651, 9, 2, 1798703132351, 1, 200, '14', 1, '{"wrapping":"bare","violations":[]}', NULL, 'stop', 'stop', '{"input":26,"output":4,"cached":0,"reasoning":0}', 'small', NULL, 'chatcmpl-sim-663e935426458-14', '\x7b22746f74616c223a2031322e35307d');
INSERT INTO public.calls VALUES (839443626917, 0, 1, 1772366400000, 0, NULL, NULL, 0, NULL, NULL, 'stop', NULL, NULL, NULL, NULL, NULL, '\x7b22746f74616c223a20317d');
INSERT INTO public.calls VALUES (839443626917, 1, 1, 1772370000000, 0, NULL, NULL, 0, NULL, NULL, 'stop', NULL, NULL, NULL, NULL, NULL, '\x7b22746f74616c223a20327d');
INSERT INTO public.calls VALUES (839443626917, 2, 1, 1772452800000, 0, NULL, NULL, 0, NULL, NULL, 'stop', NULL, NULL, NULL, NULL, NULL, '\x7b2273756d223a20337d');
INSERT INTO public.calls VALUES (839443626917, 3, 1, 1798703132724, 0, NULL, NULL, 0, NULL, '{"kind":"unreadable","message":"line 4: the record is cut off at column 6, near `{\"id\":`"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.calls VALUES (1091328859845, 0, 1, 1798703135834, 11, 200, '15', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":4,"cached":0,"reasoning":0}', 'watched', NULL, 'chatcmpl-sim-663e935778f3e-15', '\x7b22746f74616c223a2031322e35307d');
INSERT INTO public.calls VALUES (1091328859845, 4, 1, 1798703135919, 6, 200, '17', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":4,"cached":0,"reasoning":0}', 'watched', NULL, 'chatcmpl-sim-663e93578c005-17', '\x7b22746f74616c223a2031322e35307d');
INSERT INTO public.calls VALUES (1091328859845, 1, 1, 1798703135994, 13, 200, '18', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":4,"cached":0,"reasoning":0}', 'watched', NULL, 'chatcmpl-sim-663e93578c0d1-18', '\x7b22746f74616c223a2031322e35307d');
INSERT INTO public.calls VALUES (1091328859845, 3, 1, 1798703135994, 6, 200, '16', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":4,"cached":0,"reasoning":0}', 'watched', NULL, 'chatcmpl-sim-663e93578be90-16', '\x7b22746f74616c223a2031322e35307d');
INSERT INTO public.calls VALUES (1091328859845, 2, 1, 1798703135994, 7, 200, '19', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":4,"cached":0,"reasoning":0}', 'watched', NULL, 'chatcmpl-sim-663e93578c18e-19', '\x7b22746f74616c223a2031322e35307d');
INSERT INTO public.calls VALUES (1091328859845, 7, 1, 1798703136072, 20, 200, '23', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":4,"cached":0,"reasoning":0}', 'watched', NULL, 'chatcmpl-sim-663e9357a2aea-23', '\x7b22746f74616c223a2031322e35307d');
INSERT INTO public.calls VALUES (1091328859845, 6, 1, 1798703136072, 11, 200, '22', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":4,"cached":0,"reasoning":0}', 'watched', NULL, 'chatcmpl-sim-663e9357a2a36-22', '\x7b22746f74616c223a2031322e35307d');
INSERT INTO public.calls VALUES (1091328859845, 5, 1, 1798703136072, 20, 200, '21', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":4,"cached":0,"reasoning":0}', 'watched', NULL, 'chatcmpl-sim-663e9357a2942-21', '\x7b22746f74616c223a2031322e35307d');
INSERT INTO public.calls VALUES (1091328859845, 8, 1, 1798703136072, 19, 200, '20', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":4,"cached":0,"reasoning":0}', 'watched', NULL, 'chatcmpl-sim-663e9357a2813-20', '\x7b22746f74616c223a2031322e35307d');
INSERT INTO public.calls VALUES (1091328859845, 11, 1, 1798703136145, 6, 200, '27', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":4,"cached":0,"reasoning":0}', 'watched', NULL, 'chatcmpl-sim-663e9357b50dd-27', '\x7b22746f74616c223a2031322e35307d');
INSERT INTO public.calls VALUES (1091328859845, 12, 1, 1798703136145, 9, 200, '24', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":4,"cached":0,"reasoning":0}', 'watched', NULL, 'chatcmpl-sim-663e9357b4e37-24', '\x7b22746f74616c223a2031322e35307d');
INSERT INTO public.calls VALUES (1091328859845, 9, 1, 1798703136145, 21, 200, '25', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":4,"cached":0,"reasoning":0}', 'watched', NULL, 'chatcmpl-sim-663e9357b4f7b-25', '\x7b22746f74616c223a2031322e35307d');
INSERT INTO public.calls VALUES (1091328859845, 10, 1, 1798703136145, 14, 200, '26', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":4,"cached":0,"reasoning":0}', 'watched', NULL, 'chatcmpl-sim-663e9357b5038-26', '\x7b22746f74616c223a2031322e35307d');
INSERT INTO public.calls VALUES (1091328859845, 14, 1, 1798703136194, 2, 200, '30', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":4,"cached":0,"reasoning":0}', 'watched', NULL, 'chatcmpl-sim-663e9357c4a0b-30', '\x7b22746f74616c223a2031322e35307d');
INSERT INTO public.calls VALUES (1091328859845, 16, 1, 1798703136194, 5, 200, '28', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":4,"cached":0,"reasoning":0}', 'watched', NULL, 'chatcmpl-sim-663e9357c482e-28', '\x7b22746f74616c223a2031322e35307d');
INSERT INTO public.calls VALUES (1091328859845, 15, 1, 1798703136194, 6, 200, '29', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":4,"cached":0,"reasoning":0}', 'watched', NULL, 'chatcmpl-sim-663e9357c4961-29', '\x7b22746f74616c223a2031322e35307d');
INSERT INTO public.calls VALUES (1091328859845, 13, 1, 1798703136194, 17, 200, '31', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":4,"cached":0,"reasoning":0}', 'watched', NULL, 'chatcmpl-sim-663e9357c775f-31', '\x7b22746f74616c223a2031322e35307d');
INSERT INTO public.calls VALUES (1091328859845, 18, 1, 1798703136266, 5, 200, '34', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":4,"cached":0,"reasoning":0}', 'watched', NULL, 'chatcmpl-sim-663e9357d1395-34', '\x7b22746f74616c223a2031322e35307d');
INSERT INTO public.calls VALUES (1091328859845, 17, 1, 1798703136266, 11, 200, '32', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":4,"cached":0,"reasoning":0}', 'watched', NULL, 'chatcmpl-sim-663e9357d0e88-32', '\x7b22746f74616c223a2031322e35307d');
INSERT INTO public.calls VALUES (1091328859845, 19, 1, 1798703136266, 11, 200, '33', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":4,"cached":0,"reasoning":0}', 'watched', NULL, 'chatcmpl-sim-663e9357d1238-33', '\x7b22746f74616c223a2031322e35307d');
INSERT INTO public.calls VALUES (593982344466, 0, 1, 1798703137452, 4, 200, '35', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":1,"cached":0,"reasoning":0}', 'watched', NULL, 'chatcmpl-sim-663e935903583-35', '\x7b7d');
INSERT INTO public.calls VALUES (593982344466, 6, 1, 1798703137648, 10, 200, '42', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":1,"cached":0,"reasoning":0}', 'watched', NULL, 'chatcmpl-sim-663e935925018-42', '\x7b7d');
INSERT INTO public.calls VALUES (593982344466, 7, 1, 1798703137648, 11, 200, '40', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":1,"cached":0,"reasoning":0}', 'watched', NULL, 'chatcmpl-sim-663e935924c85-40', '\x7b7d');
INSERT INTO public.calls VALUES (593982344466, 5, 1, 1798703137648, 20, 200, '43', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":1,"cached":0,"reasoning":0}', 'watched', NULL, 'chatcmpl-sim-663e935927346-43', '\x7b7d');
INSERT INTO public.calls VALUES (593982344466, 8, 1, 1798703137648, 17, 200, '41', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":3,"cached":0,"reasoning":0}', 'watched', NULL, 'chatcmpl-sim-663e935924ee7-41', '\x7b22746f74616c223a20317d');
INSERT INTO public.calls VALUES (593982344466, 13, 1, 1798703137775, 3, 200, '48', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":1,"cached":0,"reasoning":0}', 'watched', NULL, 'chatcmpl-sim-663e935944a02-48', '\x7b7d');
INSERT INTO public.calls VALUES (593982344466, 16, 1, 1798703137775, 12, 200, '49', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":3,"cached":0,"reasoning":0}', 'watched', NULL, 'chatcmpl-sim-663e9359494f4-49', '\x7b22746f74616c223a20317d');
INSERT INTO public.calls VALUES (593982344466, 15, 1, 1798703137775, 19, 200, '51', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":1,"cached":0,"reasoning":0}', 'watched', NULL, 'chatcmpl-sim-663e93594b00b-51', '\x7b7d');
INSERT INTO public.calls VALUES (593982344466, 14, 1, 1798703137775, 20, 200, '50', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":1,"cached":0,"reasoning":0}', 'watched', NULL, 'chatcmpl-sim-663e935949c29-50', '\x7b7d');
INSERT INTO public.calls VALUES (593982344466, 3, 1, 1798703137521, 18, 200, '36', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":1,"cached":0,"reasoning":0}', 'watched', NULL, 'chatcmpl-sim-663e935912855-36', '\x7b7d');
INSERT INTO public.calls VALUES (593982344466, 2, 1, 1798703137595, 11, 200, '39', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":1,"cached":0,"reasoning":0}', 'watched', NULL, 'chatcmpl-sim-663e935912ca1-39', '\x7b7d');
INSERT INTO public.calls VALUES (593982344466, 4, 1, 1798703137595, 18, 200, '37', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":3,"cached":0,"reasoning":0}', 'watched', NULL, 'chatcmpl-sim-663e935912a58-37', '\x7b22746f74616c223a20317d');
INSERT INTO public.calls VALUES (593982344466, 1, 1, 1798703137595, 18, 200, '38', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":1,"cached":0,"reasoning":0}', 'watched', NULL, 'chatcmpl-sim-663e935912b8c-38', '\x7b7d');
INSERT INTO public.calls VALUES (593982344466, 9, 1, 1798703137734, 2, 200, '44', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":1,"cached":0,"reasoning":0}', 'watched', NULL, 'chatcmpl-sim-663e93593329b-44', '\x7b7d');
INSERT INTO public.calls VALUES (593982344466, 12, 1, 1798703137734, 11, 200, '45', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":3,"cached":0,"reasoning":0}', 'watched', NULL, 'chatcmpl-sim-663e935933a4e-45', '\x7b22746f74616c223a20317d');
INSERT INTO public.calls VALUES (593982344466, 10, 1, 1798703137734, 14, 200, '46', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":1,"cached":0,"reasoning":0}', 'watched', NULL, 'chatcmpl-sim-663e935933bb9-46', '\x7b7d');
INSERT INTO public.calls VALUES (593982344466, 11, 1, 1798703137734, 10, 200, '47', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":1,"cached":0,"reasoning":0}', 'watched', NULL, 'chatcmpl-sim-663e935933cf0-47', '\x7b7d');
INSERT INTO public.calls VALUES (593982344466, 18, 1, 1798703137807, 14, 200, '52', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":1,"cached":0,"reasoning":0}', 'watched', NULL, 'chatcmpl-sim-663e935952fe7-52', '\x7b7d');
INSERT INTO public.calls VALUES (593982344466, 19, 1, 1798703137807, 14, 200, '54', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":1,"cached":0,"reasoning":0}', 'watched', NULL, 'chatcmpl-sim-663e935953368-54', '\x7b7d');
INSERT INTO public.calls VALUES (593982344466, 17, 1, 1798703137807, 18, 200, '53', 0, NULL, NULL, 'stop', 'stop', '{"input":9,"output":3,"cached":0,"reasoning":0}', 'watched', NULL, 'chatcmpl-sim-663e935953214-53', '\x7b22746f74616c223a20317d');
INSERT INTO public.campaigns VALUES ('nightly', 'd0fa8dc347604144e68c4759017d7a7e', 1798789535609, '{"schedule":{"every":{"secs":86400,"nanos":0}},"watch":null,"paused":false,"tick_at":1798789535609,"canary_at":null,"reprobe_at":null,"reprobed_at":null}');
INSERT INTO public.cells VALUES (1091328859845, 0, 'simulator:watched', 'default', 'default', 'prompt', '241f22c06e3d-da2782316d27-04c7e267eb52-8827fd6f1cce-a1edda2b2be4', 20, 20, 20, 20, 0, 0, 0, 'wilson', 0, '{"model":0,"schema":0,"dealt":20,"leased":0,"rejections":0,"stopped":null,"spend":{"calls":20,"answers":20,"metered":20,"usage":{"input":180,"output":80,"cached":0,"reasoning":0},"cost":null,"guessed":{"input":0,"output":0,"cached":0,"reasoning":0}},"greedy":false,"stop_rule":null,"repairing":0,"repairs":[]}');
INSERT INTO public.cells VALUES (574998431651, 0, 'simulator:small', 'default', 'default', 'prompt', 'c9502d02da5c-da2782316d27-04c7e267eb52-8827fd6f1cce-a1edda2b2be4', 10, 8, 6, 6, 0, 0, 0, 'wilson', 0, '{"model":0,"schema":0,"dealt":10,"leased":0,"rejections":0,"stopped":null,"spend":{"calls":14,"answers":14,"metered":14,"usage":{"input":210,"output":62,"cached":0,"reasoning":0},"cost":null,"guessed":{"input":0,"output":0,"cached":0,"reasoning":0}},"greedy":false,"stop_rule":null,"repairing":0,"repairs":[{"answered":4,"rescued":4,"unmeasured":0,"usage":{"input":120,"output":16,"cached":0,"reasoning":0},"cost":null,"latency_ms":13}]}');
INSERT INTO public.cells VALUES (839443626917, 0, 'made-up', 'default', 'default', 'prompt', '2ce5a984f81a-2ce5a984f81a-04c7e267eb52-4f53cda18c2b-a1edda2b2be4', 3, 3, 2, 2, 1, 0, 0, 'wilson', 0, '{"model":0,"schema":0,"dealt":0,"leased":0,"rejections":0,"stopped":null,"spend":{"calls":0,"answers":3,"metered":0,"usage":{"input":0,"output":0,"cached":0,"reasoning":0},"cost":null,"guessed":{"input":0,"output":0,"cached":0,"reasoning":0}},"greedy":false,"stop_rule":null,"repairing":0,"repairs":[]}');
INSERT INTO public.cells VALUES (593982344466, 0, 'simulator:watched', 'default', 'default', 'prompt', '241f22c06e3d-da2782316d27-04c7e267eb52-8827fd6f1cce-a1edda2b2be4', 20, 20, 5, 5, 0, 0, 0, 'wilson', 0, '{"model":0,"schema":0,"dealt":20,"leased":0,"rejections":0,"stopped":null,"spend":{"calls":20,"answers":20,"metered":20,"usage":{"input":180,"output":30,"cached":0,"reasoning":0},"cost":null,"guessed":{"input":0,"output":0,"cached":0,"reasoning":0}},"greedy":false,"stop_rule":null,"repairing":0,"repairs":[]}');
INSERT INTO public.events VALUES (1, 'nightly', '{"id":1,"type":"regression","time":"2026-12-31T07:45:37.807Z","campaign":"nightly","model":"simulator:watched","text":"nightly: simulator:watched fell from 100% (0.84–1.00) to 25% (0.11–0.47), starting 31 Dec 2026, 07:45 UTC. The failure that grew most is total: missing, from 0% to 75% of answers.","run":"h961pk8j","simulated":false,"cells":[{"cell":0,"schema":"default","prompt":"default","began":"2026-12-31T07:45:37.215Z","before":{"count":20,"trials":20,"lower":0.8388748419471806,"upper":1.0},"after":{"count":5,"trials":20,"lower":0.11186170140766569,"upper":0.46870087761874407},"cause":"total: missing, from 0% to 75% of answers"}]}', 1798703137807, 0);
INSERT INTO public.events VALUES (2, 'nightly', '{"id":2,"type":"shape_drift","time":"2026-12-31T07:45:37.807Z","campaign":"nightly","model":"simulator:watched","text":"nightly: simulator:watched answers in a new shape (lacks total): 75% (0.53–0.89), up from 0% (0.00–0.16).","run":"h961pk8j","simulated":false,"cells":[{"cell":0,"schema":"default","prompt":"default","began":"2026-12-31T07:45:37.215Z","before":{"count":0,"trials":20,"lower":0.0,"upper":0.16112515805281938},"after":{"count":15,"trials":20,"lower":0.531299122381256,"upper":0.8881382985923343},"cause":"lacks total"}]}', 1798703137807, 0);
INSERT INTO public.ledgers VALUES ('0806dba70586443db0cb425b21ec80ad', '{"pools":[{"lanes":{"small":{"offset":0,"heard_at":1798703132.31,"latest_start":1798703132.31,"stated_pace":null,"inferred":{"pace":"Free","calls":14.0,"episode_from":0,"episode_through":0,"anchor":1798703131.933,"accepted":0.0,"loose_run":0.0,"failed_holds":0},"even_at":1798703132.31,"paused_until":0.0,"refused_since":null}},"buckets":[],"granted":14,"uncertain_through":0,"latest_start":1798703132.31,"spent_at":0.0},{"lanes":{"watched":{"offset":0,"heard_at":1798703137.734,"latest_start":1798703137.734,"stated_pace":null,"inferred":{"pace":"Free","calls":40.0,"episode_from":0,"episode_through":0,"anchor":1798703135.771,"accepted":0.0,"loose_run":0.0,"failed_holds":0},"even_at":1798703137.734,"paused_until":0.0,"refused_since":null}},"buckets":[],"granted":40,"uncertain_through":0,"latest_start":1798703137.734,"spent_at":0.0}],"rpm":{"since":0.0,"amount":0.0,"per_minute":0},"tpm":{"since":0.0,"amount":0.0,"per_minute":0}}');
INSERT INTO public.logged VALUES (2492639268694756472, 1772366400000, -165774546117619679, 'passed', 839443626917, 1, 1);
INSERT INTO public.logged VALUES (2492639268694756472, 1772370000000, -4723284379425452930, 'passed', 839443626917, 1, 1);
INSERT INTO public.logged VALUES (2492639268694756472, 1772452800000, 4153133876194201528, 'contract_failed', 839443626917, 1, 1);
INSERT INTO public.logged_days VALUES (2492639268694756472, 20513, 839443626917, 0, 1772370000000, 2, 2, 2, 2, 0);
INSERT INTO public.logged_days VALUES (2492639268694756472, 20514, 839443626917, 0, 1772452800000, 1, 1, 0, 0, 0);
INSERT INTO public.memories VALUES (-7288421152770839396, '{"history":{"earlier":{"passed":0,"trials":0},"recent":[[["gqg97hx3",0,1798703131903],{"passed":6,"trials":10}]],"spent":0,"fallen":0},"below":false,"parsed":8,"shapes":{"-3511486689007672073":[8,false]}}');
INSERT INTO public.memories VALUES (1529553177468375797, '{"served":["small"],"fingerprints":[],"suspected":[],"rotating":false,"failing":false}');
INSERT INTO public.memories VALUES (2111035529833819655, '{"history":{"earlier":{"passed":0,"trials":0},"recent":[[["h961pk8j",0,1798703137215],{"passed":5,"trials":20}]],"spent":1,"fallen":1},"below":false,"parsed":40,"shapes":{"-5812615543772869766":[15,true],"-3511486689007672073":[25,false]}}');
INSERT INTO public.memories VALUES (9207045890702706902, '{"served":["watched"],"fingerprints":[],"suspected":[],"rotating":false,"failing":false}');
INSERT INTO public.plans VALUES ('f480baa12eb5cd66e3b4390512379bcf', '\x7b226e616d65223a226f7264657273222c22656e64706f696e7473223a5b7b226e616d65223a2273696d756c61746f72222c22617069223a226f70656e6169222c2270726f7669646572223a6e756c6c2c22626173655f75726c223a22687474703a2f2f3132372e302e302e313a33383138352f7631222c226465636c61726564223a747275652c226b65795f656e76223a6e756c6c2c2268656164657273223a5b5d2c226365696c696e6773223a7b2272706d223a6e756c6c2c2274706d223a6e756c6c2c22636f6e63757272656e6379223a6e756c6c7d2c227265757365735f696473223a66616c73652c2274696d656f7574223a7b2273656373223a3330302c226e616e6f73223a307d2c226d61785f6f7574616765223a7b2273656373223a3132302c226e616e6f73223a307d7d5d2c226d6f64656c73223a5b7b226e616d65223a2273696d756c61746f723a736d616c6c222c22656e64706f696e74223a302c226964223a22736d616c6c222c226d6f6465223a2270726f6d7074222c22706172616d73223a7b7d2c227072696365223a6e756c6c7d5d2c22736368656d6173223a5b7b226e616d65223a2264656661756c74222c22646f63756d656e74223a7b2274797065223a226f626a656374222c227265717569726564223a5b22746f74616c225d2c2270726f70657274696573223a7b22746f74616c223a7b2274797065223a226e756d626572227d7d2c226164646974696f6e616c50726f70657274696573223a66616c73657d2c226472616674223a22323032302d3132227d5d2c2270726f6d707473223a5b7b226e616d65223a2264656661756c74222c2273797374656d223a6e756c6c2c2275736572223a2252657475726e20746865206f72646572277320746f74616c206173204a534f4e2e227d5d2c226361736573223a5b7b226964223a2264656661756c74222c227661726961626c6573223a7b7d7d5d2c22616363657074223a5b2262617265222c2266656e636564222c2270726f7365225d2c22636865636b73223a7b2272756c6573223a5b5d2c2267726f756e646564223a5b5d2c2265766964656e6365223a5b5d7d2c22747269616c73223a31302c22726570616972223a312c2272657175697265223a6e756c6c2c2273746f705f6561726c79223a66616c73652c22627564676574223a7b2263616c6c73223a6e756c6c2c22746f6b656e73223a6e756c6c2c22636f7374223a6e756c6c2c2274696d65223a6e756c6c7d2c227363686564756c65223a6e756c6c2c227761746368223a6e756c6c2c2273696d756c61746564223a66616c73657d');
INSERT INTO public.plans VALUES ('e8266d9853a6d01c375112cd99cee880', '\x7b226e616d65223a226c6f67676564222c22656e64706f696e7473223a5b5d2c226d6f64656c73223a5b5d2c22736368656d6173223a5b7b226e616d65223a2264656661756c74222c22646f63756d656e74223a7b2274797065223a226f626a656374222c227265717569726564223a5b22746f74616c225d2c2270726f70657274696573223a7b22746f74616c223a7b2274797065223a226e756d626572227d7d2c226164646974696f6e616c50726f70657274696573223a66616c73657d2c226472616674223a22323032302d3132227d5d2c2270726f6d707473223a5b5d2c226361736573223a5b5d2c22616363657074223a5b2262617265222c2266656e636564222c2270726f7365225d2c22636865636b73223a7b2272756c6573223a5b5d2c2267726f756e646564223a5b5d2c2265766964656e6365223a5b5d7d2c22747269616c73223a302c22726570616972223a302c2272657175697265223a6e756c6c2c2273746f705f6561726c79223a66616c73652c22627564676574223a7b2263616c6c73223a6e756c6c2c22746f6b656e73223a6e756c6c2c22636f7374223a6e756c6c2c2274696d65223a6e756c6c7d2c227363686564756c65223a6e756c6c2c227761746368223a6e756c6c2c2273696d756c61746564223a66616c73657d');
INSERT INTO public.plans VALUES ('d0fa8dc347604144e68c4759017d7a7e', '\x7b226e616d65223a226e696768746c79222c22656e64706f696e7473223a5b7b226e616d65223a2273696d756c61746f72222c22617069223a226f70656e6169222c2270726f7669646572223a6e756c6c2c22626173655f75726c223a22687474703a2f2f3132372e302e302e313a33383138352f7631222c226465636c61726564223a747275652c226b65795f656e76223a6e756c6c2c2268656164657273223a5b5d2c226365696c696e6773223a7b2272706d223a6e756c6c2c2274706d223a6e756c6c2c22636f6e63757272656e6379223a6e756c6c7d2c227265757365735f696473223a66616c73652c2274696d656f7574223a7b2273656373223a3330302c226e616e6f73223a307d2c226d61785f6f7574616765223a7b2273656373223a3132302c226e616e6f73223a307d7d5d2c226d6f64656c73223a5b7b226e616d65223a2273696d756c61746f723a77617463686564222c22656e64706f696e74223a302c226964223a2277617463686564222c226d6f6465223a2270726f6d7074222c22706172616d73223a7b7d2c227072696365223a6e756c6c7d5d2c22736368656d6173223a5b7b226e616d65223a2264656661756c74222c22646f63756d656e74223a7b2274797065223a226f626a656374222c227265717569726564223a5b22746f74616c225d2c2270726f70657274696573223a7b22746f74616c223a7b2274797065223a226e756d626572227d7d2c226164646974696f6e616c50726f70657274696573223a66616c73657d2c226472616674223a22323032302d3132227d5d2c2270726f6d707473223a5b7b226e616d65223a2264656661756c74222c2273797374656d223a6e756c6c2c2275736572223a2252657475726e20746865206f72646572277320746f74616c206173204a534f4e2e227d5d2c226361736573223a5b7b226964223a2264656661756c74222c227661726961626c6573223a7b7d7d5d2c22616363657074223a5b2262617265222c2266656e636564222c2270726f7365225d2c22636865636b73223a7b2272756c6573223a5b5d2c2267726f756e646564223a5b5d2c2265766964656e6365223a5b5d7d2c22747269616c73223a32302c22726570616972223a302c2272657175697265223a6e756c6c2c2273746f705f6561726c79223a66616c73652c22627564676574223a7b2263616c6c73223a6e756c6c2c22746f6b656e73223a6e756c6c2c22636f7374223a6e756c6c2c2274696d65223a6e756c6c7d2c227363686564756c65223a7b226576657279223a7b2273656373223a38363430302c226e616e6f73223a307d7d2c227761746368223a6e756c6c2c2273696d756c61746564223a66616c73657d');
INSERT INTO public.replies VALUES (574998431651, 0, 2737138134921232104);
INSERT INTO public.replies VALUES (574998431651, 0, 1848500123770680242);
INSERT INTO public.replies VALUES (574998431651, 0, 9066234893736239517);
INSERT INTO public.replies VALUES (574998431651, 0, -2651697576376670883);
INSERT INTO public.replies VALUES (574998431651, 0, 1119660816192087680);
INSERT INTO public.replies VALUES (574998431651, 0, -4424711823101468915);
INSERT INTO public.replies VALUES (574998431651, 0, 1927107354959898913);
INSERT INTO public.replies VALUES (574998431651, 0, -6693718808116271459);
INSERT INTO public.replies VALUES (574998431651, 0, -1936266641673576111);
INSERT INTO public.replies VALUES (574998431651, 0, 5501993607661247058);
INSERT INTO public.replies VALUES (1091328859845, 0, 5819649386828427750);
INSERT INTO public.replies VALUES (1091328859845, 0, -4180288204566851218);
INSERT INTO public.replies VALUES (1091328859845, 0, 3555072769901883492);
INSERT INTO public.replies VALUES (1091328859845, 0, -4623218798338854883);
INSERT INTO public.replies VALUES (1091328859845, 0, -8503868206378789578);
INSERT INTO public.replies VALUES (1091328859845, 0, 5271558284723891090);
INSERT INTO public.replies VALUES (1091328859845, 0, -2370633456974194929);
INSERT INTO public.replies VALUES (1091328859845, 0, 6352176364537391085);
INSERT INTO public.replies VALUES (1091328859845, 0, -82257545626030907);
INSERT INTO public.replies VALUES (1091328859845, 0, 3815475059634558973);
INSERT INTO public.replies VALUES (1091328859845, 0, 7465575811677269615);
INSERT INTO public.replies VALUES (1091328859845, 0, 4364574853211352518);
INSERT INTO public.replies VALUES (1091328859845, 0, -2237894894193515504);
INSERT INTO public.replies VALUES (1091328859845, 0, 2988925557793438231);
INSERT INTO public.replies VALUES (1091328859845, 0, 3007754512563998604);
INSERT INTO public.replies VALUES (1091328859845, 0, 1001576567469025738);
INSERT INTO public.replies VALUES (1091328859845, 0, -5286784666218397587);
INSERT INTO public.replies VALUES (1091328859845, 0, -7266907508641572356);
INSERT INTO public.replies VALUES (1091328859845, 0, -2949319241699868183);
INSERT INTO public.replies VALUES (1091328859845, 0, -5189935738909085399);
INSERT INTO public.replies VALUES (593982344466, 0, 2678503393126007184);
INSERT INTO public.replies VALUES (593982344466, 0, -1337635199237771979);
INSERT INTO public.replies VALUES (593982344466, 0, 6557214429190885852);
INSERT INTO public.replies VALUES (593982344466, 0, -2998515379048950026);
INSERT INTO public.replies VALUES (593982344466, 0, 2859258298214394292);
INSERT INTO public.replies VALUES (593982344466, 0, -443794947582641273);
INSERT INTO public.replies VALUES (593982344466, 0, 604498633355436362);
INSERT INTO public.replies VALUES (593982344466, 0, 1379468945395778590);
INSERT INTO public.replies VALUES (593982344466, 0, 4981333644516484173);
INSERT INTO public.replies VALUES (593982344466, 0, -4497233344806358674);
INSERT INTO public.replies VALUES (593982344466, 0, 3645417921777815846);
INSERT INTO public.replies VALUES (593982344466, 0, 7985027243797164100);
INSERT INTO public.replies VALUES (593982344466, 0, -2369888238447592368);
INSERT INTO public.replies VALUES (593982344466, 0, 299943618147035500);
INSERT INTO public.replies VALUES (593982344466, 0, -8854793698635478239);
INSERT INTO public.replies VALUES (593982344466, 0, 3736488921796824710);
INSERT INTO public.replies VALUES (593982344466, 0, 4740216517860665727);
INSERT INTO public.replies VALUES (593982344466, 0, -6255599319598226320);
INSERT INTO public.replies VALUES (593982344466, 0, 1521870755408516698);
INSERT INTO public.replies VALUES (593982344466, 0, -2107692638163385261);
INSERT INTO public.runs VALUES (574998431651, 'probe', 'orders', 'f480baa12eb5cd66e3b4390512379bcf', 'complete', 'a0e57aa4f97c30b0f3ed8d0b4bac008c', 1798703131903, 1798703132351, '{"trials":10,"repair":1,"scheduled":false,"source":null,"cases":1,"require":null,"accept":["bare","fenced","prose"],"simulated":false,"seed":2602350374}', '{"budget":{"calls":null,"tokens":null,"cost":null,"time":null},"resumed_at":1798703131903,"earlier_ms":0,"seen_at":1798703131903,"served_at":1798703132310,"health":[{"answers":14,"trouble":null,"hold":null,"unserved":null}],"cut_short":null}');
INSERT INTO public.runs VALUES (839443626917, 'audit', 'logged', 'e8266d9853a6d01c375112cd99cee880', 'incomplete', 'rdsbtex5', 1798703132724, 1798703132749, '{"trials":0,"repair":0,"scheduled":false,"source":null,"cases":0,"require":null,"accept":["bare","fenced","prose"],"simulated":false,"seed":0}', '{"budget":{"calls":null,"tokens":null,"cost":null,"time":null},"resumed_at":1798703132724,"earlier_ms":0,"seen_at":1798703132749,"served_at":0,"health":[],"cut_short":null}');
INSERT INTO public.runs VALUES (593982344466, 'probe', 'nightly', 'd0fa8dc347604144e68c4759017d7a7e', 'complete', NULL, 1798703137215, 1798703137807, '{"trials":20,"repair":0,"scheduled":true,"source":null,"cases":1,"require":null,"accept":["bare","fenced","prose"],"simulated":false,"seed":193062995}', '{"budget":{"calls":null,"tokens":null,"cost":null,"time":null},"resumed_at":1798703137215,"earlier_ms":0,"seen_at":1798703137215,"served_at":1798703137736,"health":[{"answers":20,"trouble":null,"hold":null,"unserved":null}],"cut_short":null}');
INSERT INTO public.runs VALUES (1091328859845, 'probe', 'nightly', 'd0fa8dc347604144e68c4759017d7a7e', 'complete', NULL, 1798703135609, 1798703136266, '{"trials":20,"repair":0,"scheduled":true,"source":null,"cases":1,"require":null,"accept":["bare","fenced","prose"],"simulated":false,"seed":767429541}', '{"budget":{"calls":null,"tokens":null,"cost":null,"time":null},"resumed_at":1798703135609,"earlier_ms":0,"seen_at":1798703135609,"served_at":1798703136147,"health":[{"answers":20,"trouble":null,"hold":null,"unserved":null}],"cut_short":null}');
INSERT INTO public.tallies VALUES (574998431651, 0, '{"latency":14}', 1, 0, '');
INSERT INTO public.tallies VALUES (593982344466, 0, '{"failure":{"gate":"contract","reason":"required","path":"total"}}', 15, 0, 'total is missing, but is required');
INSERT INTO public.tallies VALUES (593982344466, 0, '{"latency":2}', 1, 9, '');
INSERT INTO public.tallies VALUES (593982344466, 0, '{"latency":10}', 2, 6, '');
INSERT INTO public.tallies VALUES (1091328859845, 0, '{"latency":19}', 1, 8, '');
INSERT INTO public.tallies VALUES (1091328859845, 0, '{"latency":20}', 2, 7, '');
INSERT INTO public.tallies VALUES (593982344466, 0, '{"latency":11}', 3, 2, '');
INSERT INTO public.tallies VALUES (574998431651, 0, '{"latency":4}', 1, 3, '');
INSERT INTO public.tallies VALUES (574998431651, 0, '{"latency":5}', 1, 4, '');
INSERT INTO public.tallies VALUES (1091328859845, 0, '{"latency":9}', 1, 12, '');
INSERT INTO public.tallies VALUES (1091328859845, 0, '{"latency":14}', 1, 10, '');
INSERT INTO public.tallies VALUES (1091328859845, 0, '{"latency":21}', 1, 9, '');
INSERT INTO public.tallies VALUES (574998431651, 0, '{"wrapping":"fenced"}', 2, 1, '');
INSERT INTO public.tallies VALUES (574998431651, 0, '{"latency":1}', 1, 6, '');
INSERT INTO public.tallies VALUES (593982344466, 0, '{"wrapping":"bare"}', 20, 0, '');
INSERT INTO public.tallies VALUES (574998431651, 0, '{"failure":{"gate":"contract","reason":"type","path":"total"}}', 2, 2, 'total is "douze €", but must be a number');
INSERT INTO public.tallies VALUES (593982344466, 0, '{"latency":14}', 3, 10, '');
INSERT INTO public.tallies VALUES (574998431651, 0, '{"latency":6}', 2, 1, '');
INSERT INTO public.tallies VALUES (1091328859845, 0, '{"latency":2}', 1, 14, '');
INSERT INTO public.tallies VALUES (574998431651, 0, '{"wrapping":"bare"}', 6, 0, '');
INSERT INTO public.tallies VALUES (574998431651, 0, '{"latency":3}', 2, 5, '');
INSERT INTO public.tallies VALUES (1091328859845, 0, '{"latency":6}', 4, 4, '');
INSERT INTO public.tallies VALUES (574998431651, 0, '{"shape":-1177089593053787475}', 8, 0, '{"shape":{"paths":["total"],"open":[],"missing":[],"extra":[]},"text":"{\"total\": 12.50}"}');
INSERT INTO public.tallies VALUES (574998431651, 0, '{"failure":{"gate":"parse","reason":"no_json","path":""}}', 2, 4, 'the answer holds no JSON');
INSERT INTO public.tallies VALUES (574998431651, 0, '{"latency":2}', 2, 2, '');
INSERT INTO public.tallies VALUES (574998431651, 0, '{"served":{"model":"small","fingerprint":null}}', 10, 0, '');
INSERT INTO public.tallies VALUES (839443626917, 0, '{"failure":{"gate":"contract","reason":"additionalProperties","path":"sum"}}', 1, 2, 'sum is not allowed, and must be left out');
INSERT INTO public.tallies VALUES (839443626917, 0, '{"failure":{"gate":"contract","reason":"required","path":"total"}}', 1, 2, 'total is missing, but is required');
INSERT INTO public.tallies VALUES (839443626917, 0, '{"unmeasured":"unreadable"}', 1, 3, 'line 4: the record is cut off at column 6, near `{"id":`');
INSERT INTO public.tallies VALUES (839443626917, 0, '{"wrapping":"bare"}', 3, 0, '');
INSERT INTO public.tallies VALUES (839443626917, 0, '{"served":{"model":null,"fingerprint":null}}', 3, 0, '');
INSERT INTO public.tallies VALUES (839443626917, 0, '{"shape":-1177089593053787475}', 2, 0, '{"shape":{"paths":["total"],"open":[],"missing":[],"extra":[]},"text":"{\"total\": 1}"}');
INSERT INTO public.tallies VALUES (839443626917, 0, '{"shape":4348477998992271685}', 1, 2, '{"shape":{"paths":["sum"],"open":[],"missing":["total"],"extra":["sum"]},"text":"{\"sum\": 3}"}');
INSERT INTO public.tallies VALUES (593982344466, 0, '{"latency":18}', 4, 3, '');
INSERT INTO public.tallies VALUES (593982344466, 0, '{"served":{"model":"watched","fingerprint":null}}', 20, 0, '');
INSERT INTO public.tallies VALUES (593982344466, 0, '{"latency":17}', 1, 8, '');
INSERT INTO public.tallies VALUES (1091328859845, 0, '{"latency":7}', 1, 2, '');
INSERT INTO public.tallies VALUES (1091328859845, 0, '{"latency":13}', 1, 1, '');
INSERT INTO public.tallies VALUES (593982344466, 0, '{"shape":-1188884836038477749}', 15, 0, '{"shape":{"paths":[""],"open":[],"missing":["total"],"extra":[]},"text":"{}"}');
INSERT INTO public.tallies VALUES (1091328859845, 0, '{"latency":17}', 1, 13, '');
INSERT INTO public.tallies VALUES (593982344466, 0, '{"shape":-1177089593053787475}', 5, 4, '{"shape":{"paths":["total"],"open":[],"missing":[],"extra":[]},"text":"{\"total\": 1}"}');
INSERT INTO public.tallies VALUES (1091328859845, 0, '{"wrapping":"bare"}', 20, 0, '');
INSERT INTO public.tallies VALUES (1091328859845, 0, '{"latency":5}', 2, 16, '');
INSERT INTO public.tallies VALUES (1091328859845, 0, '{"latency":11}', 4, 0, '');
INSERT INTO public.tallies VALUES (1091328859845, 0, '{"served":{"model":"watched","fingerprint":null}}', 20, 0, '');
INSERT INTO public.tallies VALUES (1091328859845, 0, '{"shape":-1177089593053787475}', 20, 0, '{"shape":{"paths":["total"],"open":[],"missing":[],"extra":[]},"text":"{\"total\": 12.50}"}');
INSERT INTO public.tallies VALUES (593982344466, 0, '{"latency":4}', 1, 0, '');
INSERT INTO public.tallies VALUES (593982344466, 0, '{"latency":3}', 1, 13, '');
INSERT INTO public.tallies VALUES (593982344466, 0, '{"latency":12}', 1, 16, '');
INSERT INTO public.tallies VALUES (593982344466, 0, '{"latency":19}', 1, 15, '');
INSERT INTO public.tallies VALUES (593982344466, 0, '{"latency":20}', 2, 5, '');
INSERT INTO public.trial_reasons VALUES (574998431651, '{"failure":{"gate":"contract","reason":"type","path":"total"}}', 2);
INSERT INTO public.trial_reasons VALUES (574998431651, '{"failure":{"gate":"parse","reason":"no_json","path":""}}', 4);
INSERT INTO public.trial_reasons VALUES (574998431651, '{"failure":{"gate":"contract","reason":"type","path":"total"}}', 7);
INSERT INTO public.trial_reasons VALUES (574998431651, '{"failure":{"gate":"parse","reason":"no_json","path":""}}', 9);
INSERT INTO public.trial_reasons VALUES (839443626917, '{"failure":{"gate":"contract","reason":"required","path":"total"}}', 2);
INSERT INTO public.trial_reasons VALUES (839443626917, '{"failure":{"gate":"contract","reason":"additionalProperties","path":"sum"}}', 2);
INSERT INTO public.trial_reasons VALUES (839443626917, '{"unmeasured":"unreadable"}', 3);
INSERT INTO public.trial_reasons VALUES (593982344466, '{"failure":{"gate":"contract","reason":"required","path":"total"}}', 0);
INSERT INTO public.trial_reasons VALUES (593982344466, '{"failure":{"gate":"contract","reason":"required","path":"total"}}', 3);
INSERT INTO public.trial_reasons VALUES (593982344466, '{"failure":{"gate":"contract","reason":"required","path":"total"}}', 2);
INSERT INTO public.trial_reasons VALUES (593982344466, '{"failure":{"gate":"contract","reason":"required","path":"total"}}', 1);
INSERT INTO public.trial_reasons VALUES (593982344466, '{"failure":{"gate":"contract","reason":"required","path":"total"}}', 6);
INSERT INTO public.trial_reasons VALUES (593982344466, '{"failure":{"gate":"contract","reason":"required","path":"total"}}', 7);
INSERT INTO public.trial_reasons VALUES (593982344466, '{"failure":{"gate":"contract","reason":"required","path":"total"}}', 5);
INSERT INTO public.trial_reasons VALUES (593982344466, '{"failure":{"gate":"contract","reason":"required","path":"total"}}', 9);
INSERT INTO public.trial_reasons VALUES (593982344466, '{"failure":{"gate":"contract","reason":"required","path":"total"}}', 10);
INSERT INTO public.trial_reasons VALUES (593982344466, '{"failure":{"gate":"contract","reason":"required","path":"total"}}', 11);
INSERT INTO public.trial_reasons VALUES (593982344466, '{"failure":{"gate":"contract","reason":"required","path":"total"}}', 13);
INSERT INTO public.trial_reasons VALUES (593982344466, '{"failure":{"gate":"contract","reason":"required","path":"total"}}', 15);
INSERT INTO public.trial_reasons VALUES (593982344466, '{"failure":{"gate":"contract","reason":"required","path":"total"}}', 14);
INSERT INTO public.trial_reasons VALUES (593982344466, '{"failure":{"gate":"contract","reason":"required","path":"total"}}', 18);
INSERT INTO public.trial_reasons VALUES (593982344466, '{"failure":{"gate":"contract","reason":"required","path":"total"}}', 19);
INSERT INTO public.trials VALUES (574998431651, 0, 1, 0, 0, 'default', 1798703131933, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (574998431651, 1, 1, 0, 0, 'default', 1798703131973, 'passed', '{"measured":{"wrapping":"fenced","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (574998431651, 2, 1, 0, 0, 'default', 1798703132002, 'contract_failed', '{"measured":{"wrapping":"bare","violations":[{"gate":"contract","reason":"type","path":"total","message":"total is \"douze €\", but must be a number","span":{"start":10,"end":21}}]}}', 1, NULL);
INSERT INTO public.trials VALUES (574998431651, 3, 1, 0, 0, 'default', 1798703132051, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (574998431651, 4, 1, 0, 0, 'default', 1798703132067, 'parse_failed', '{"measured":{"wrapping":null,"violations":[{"gate":"parse","reason":"no_json","path":"","message":"the answer holds no JSON","span":null}]}}', 1, NULL);
INSERT INTO public.trials VALUES (574998431651, 5, 1, 0, 0, 'default', 1798703132123, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (574998431651, 6, 1, 0, 0, 'default', 1798703132158, 'passed', '{"measured":{"wrapping":"fenced","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (574998431651, 7, 1, 0, 0, 'default', 1798703132191, 'contract_failed', '{"measured":{"wrapping":"bare","violations":[{"gate":"contract","reason":"type","path":"total","message":"total is \"douze €\", but must be a number","span":{"start":10,"end":21}}]}}', 1, NULL);
INSERT INTO public.trials VALUES (574998431651, 8, 1, 0, 0, 'default', 1798703132249, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (574998431651, 9, 1, 0, 0, 'default', 1798703132287, 'parse_failed', '{"measured":{"wrapping":null,"violations":[{"gate":"parse","reason":"no_json","path":"","message":"the answer holds no JSON","span":null}]}}', 1, NULL);
INSERT INTO public.trials VALUES (839443626917, 0, 1, 0, 0, 'a', 1772366400000, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (839443626917, 1, 1, 0, 0, 'b', 1772370000000, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (839443626917, 2, 1, 0, 0, 'c', 1772452800000, 'contract_failed', '{"measured":{"wrapping":"bare","violations":[{"gate":"contract","reason":"required","path":"total","message":"total is missing, but is required","span":{"start":0,"end":10}},{"gate":"contract","reason":"additionalProperties","path":"sum","message":"sum is not allowed, and must be left out","span":{"start":1,"end":6}}]}}', 0, NULL);
INSERT INTO public.trials VALUES (839443626917, 3, 1, 0, 0, 'default', 1798703132724, 'unmeasured', '{"unmeasured":{"kind":"unreadable","message":"line 4: the record is cut off at column 6, near `{\"id\":`"}}', 0, NULL);
INSERT INTO public.trials VALUES (1091328859845, 0, 1, 0, 0, 'default', 1798703135771, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (1091328859845, 4, 1, 0, 0, 'default', 1798703135834, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (1091328859845, 1, 1, 0, 0, 'default', 1798703135834, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (1091328859845, 3, 1, 0, 0, 'default', 1798703135834, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (1091328859845, 2, 1, 0, 0, 'default', 1798703135834, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (1091328859845, 7, 1, 0, 0, 'default', 1798703135919, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (1091328859845, 6, 1, 0, 0, 'default', 1798703135919, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (1091328859845, 5, 1, 0, 0, 'default', 1798703135919, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (1091328859845, 8, 1, 0, 0, 'default', 1798703135919, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (1091328859845, 11, 1, 0, 0, 'default', 1798703135994, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (1091328859845, 12, 1, 0, 0, 'default', 1798703135994, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (1091328859845, 9, 1, 0, 0, 'default', 1798703135994, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (1091328859845, 10, 1, 0, 0, 'default', 1798703135994, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (1091328859845, 14, 1, 0, 0, 'default', 1798703136072, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (1091328859845, 16, 1, 0, 0, 'default', 1798703136072, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (1091328859845, 15, 1, 0, 0, 'default', 1798703136072, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (1091328859845, 13, 1, 0, 0, 'default', 1798703136072, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (1091328859845, 18, 1, 0, 0, 'default', 1798703136145, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (1091328859845, 17, 1, 0, 0, 'default', 1798703136145, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (1091328859845, 19, 1, 0, 0, 'default', 1798703136145, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (593982344466, 0, 1, 0, 0, 'default', 1798703137393, 'contract_failed', '{"measured":{"wrapping":"bare","violations":[{"gate":"contract","reason":"required","path":"total","message":"total is missing, but is required","span":{"start":0,"end":2}}]}}', 0, NULL);
INSERT INTO public.trials VALUES (593982344466, 3, 1, 0, 0, 'default', 1798703137452, 'contract_failed', '{"measured":{"wrapping":"bare","violations":[{"gate":"contract","reason":"required","path":"total","message":"total is missing, but is required","span":{"start":0,"end":2}}]}}', 0, NULL);
INSERT INTO public.trials VALUES (593982344466, 2, 1, 0, 0, 'default', 1798703137452, 'contract_failed', '{"measured":{"wrapping":"bare","violations":[{"gate":"contract","reason":"required","path":"total","message":"total is missing, but is required","span":{"start":0,"end":2}}]}}', 0, NULL);
INSERT INTO public.trials VALUES (593982344466, 4, 1, 0, 0, 'default', 1798703137452, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (593982344466, 1, 1, 0, 0, 'default', 1798703137452, 'contract_failed', '{"measured":{"wrapping":"bare","violations":[{"gate":"contract","reason":"required","path":"total","message":"total is missing, but is required","span":{"start":0,"end":2}}]}}', 0, NULL);
INSERT INTO public.trials VALUES (593982344466, 9, 1, 0, 0, 'default', 1798703137595, 'contract_failed', '{"measured":{"wrapping":"bare","violations":[{"gate":"contract","reason":"required","path":"total","message":"total is missing, but is required","span":{"start":0,"end":2}}]}}', 0, NULL);
INSERT INTO public.trials VALUES (593982344466, 12, 1, 0, 0, 'default', 1798703137595, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (593982344466, 10, 1, 0, 0, 'default', 1798703137595, 'contract_failed', '{"measured":{"wrapping":"bare","violations":[{"gate":"contract","reason":"required","path":"total","message":"total is missing, but is required","span":{"start":0,"end":2}}]}}', 0, NULL);
INSERT INTO public.trials VALUES (593982344466, 11, 1, 0, 0, 'default', 1798703137595, 'contract_failed', '{"measured":{"wrapping":"bare","violations":[{"gate":"contract","reason":"required","path":"total","message":"total is missing, but is required","span":{"start":0,"end":2}}]}}', 0, NULL);
INSERT INTO public.trials VALUES (593982344466, 18, 1, 0, 0, 'default', 1798703137734, 'contract_failed', '{"measured":{"wrapping":"bare","violations":[{"gate":"contract","reason":"required","path":"total","message":"total is missing, but is required","span":{"start":0,"end":2}}]}}', 0, NULL);
INSERT INTO public.trials VALUES (593982344466, 19, 1, 0, 0, 'default', 1798703137734, 'contract_failed', '{"measured":{"wrapping":"bare","violations":[{"gate":"contract","reason":"required","path":"total","message":"total is missing, but is required","span":{"start":0,"end":2}}]}}', 0, NULL);
INSERT INTO public.trials VALUES (593982344466, 17, 1, 0, 0, 'default', 1798703137734, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (593982344466, 6, 1, 0, 0, 'default', 1798703137521, 'contract_failed', '{"measured":{"wrapping":"bare","violations":[{"gate":"contract","reason":"required","path":"total","message":"total is missing, but is required","span":{"start":0,"end":2}}]}}', 0, NULL);
INSERT INTO public.trials VALUES (593982344466, 7, 1, 0, 0, 'default', 1798703137521, 'contract_failed', '{"measured":{"wrapping":"bare","violations":[{"gate":"contract","reason":"required","path":"total","message":"total is missing, but is required","span":{"start":0,"end":2}}]}}', 0, NULL);
INSERT INTO public.trials VALUES (593982344466, 5, 1, 0, 0, 'default', 1798703137521, 'contract_failed', '{"measured":{"wrapping":"bare","violations":[{"gate":"contract","reason":"required","path":"total","message":"total is missing, but is required","span":{"start":0,"end":2}}]}}', 0, NULL);
INSERT INTO public.trials VALUES (593982344466, 8, 1, 0, 0, 'default', 1798703137521, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (593982344466, 13, 1, 0, 0, 'default', 1798703137648, 'contract_failed', '{"measured":{"wrapping":"bare","violations":[{"gate":"contract","reason":"required","path":"total","message":"total is missing, but is required","span":{"start":0,"end":2}}]}}', 0, NULL);
INSERT INTO public.trials VALUES (593982344466, 16, 1, 0, 0, 'default', 1798703137648, 'passed', '{"measured":{"wrapping":"bare","violations":[]}}', 0, NULL);
INSERT INTO public.trials VALUES (593982344466, 15, 1, 0, 0, 'default', 1798703137648, 'contract_failed', '{"measured":{"wrapping":"bare","violations":[{"gate":"contract","reason":"required","path":"total","message":"total is missing, but is required","span":{"start":0,"end":2}}]}}', 0, NULL);
INSERT INTO public.trials VALUES (593982344466, 14, 1, 0, 0, 'default', 1798703137648, 'contract_failed', '{"measured":{"wrapping":"bare","violations":[{"gate":"contract","reason":"required","path":"total","message":"total is missing, but is required","span":{"start":0,"end":2}}]}}', 0, NULL);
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
CREATE INDEX runs_by_campaign ON public.runs USING btree (campaign, started_at);
CREATE INDEX runs_by_time ON public.runs USING btree (started_at, id);
CREATE INDEX runs_running ON public.runs USING btree (started_at) WHERE (status = 'running'::text);
CREATE INDEX trials_not_passed ON public.trials USING btree (run_id, trial) WHERE (outcome <> 'passed'::text);
ALTER TABLE ONLY public.campaigns
    ADD CONSTRAINT campaigns_plan_id_fkey FOREIGN KEY (plan_id) REFERENCES public.plans(id);
ALTER TABLE ONLY public.cells
    ADD CONSTRAINT cells_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.runs(id);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_plan_id_fkey FOREIGN KEY (plan_id) REFERENCES public.plans(id);
