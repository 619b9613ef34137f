-- Without it, to find that a campaign has no traffic takes a look at each of its other runs.
CREATE INDEX runs_by_kind ON runs (project, campaign, kind, started_at, id) WHERE kind <> 'canary';
