-- The evidence against a node.
ALTER TABLE strikes ADD COLUMN point_id INTEGER NOT NULL DEFAULT 0;
ALTER TABLE strikes ADD COLUMN attempt_id INTEGER NOT NULL DEFAULT 0;
ALTER TABLE strikes ADD COLUMN message TEXT NOT NULL DEFAULT '';
ALTER TABLE strikes ADD COLUMN proof TEXT NOT NULL DEFAULT 'suspect';
ALTER TABLE strikes ADD COLUMN among_several INTEGER NOT NULL DEFAULT 0;

-- Nodes that came back from quarantine and have not run a benchmark since.
CREATE TABLE returned_nodes (
  pool TEXT NOT NULL, node TEXT NOT NULL, level INTEGER NOT NULL, PRIMARY KEY (pool, node)
) STRICT, WITHOUT ROWID;

-- Models whose weights a cluster's storage gave too slowly, with the attempt that found it out.
CREATE TABLE slow_weights (
  cluster TEXT NOT NULL, model TEXT NOT NULL, attempt_id INTEGER NOT NULL, at INTEGER NOT NULL,
  PRIMARY KEY (cluster, model)
) STRICT, WITHOUT ROWID;

CREATE INDEX points_failed ON points (digest) WHERE state = 'failed';

-- The point to which this one adds runs.
ALTER TABLE points ADD COLUMN confirms INTEGER NOT NULL DEFAULT 0;
CREATE INDEX points_confirms ON points (confirms) WHERE confirms > 0;
CREATE INDEX points_measured ON points (arm, conc) WHERE state = 'succeeded';

ALTER TABLE pulls ADD COLUMN draft INTEGER NOT NULL DEFAULT 0;
ALTER TABLE pulls ADD COLUMN handled TEXT NOT NULL DEFAULT '';
ALTER TABLE pulls ADD COLUMN merge TEXT NOT NULL DEFAULT '';
CREATE TABLE seen_commands (comment_id INTEGER PRIMARY KEY, line TEXT NOT NULL, polled INTEGER NOT NULL) STRICT;
ALTER TABLE outbox ADD COLUMN dropped_at INTEGER NOT NULL DEFAULT 0;
ALTER TABLE outbox ADD COLUMN error TEXT NOT NULL DEFAULT '';

ALTER TABLE tokens ADD COLUMN team TEXT NOT NULL DEFAULT '';
ALTER TABLE sweeps ADD COLUMN team TEXT NOT NULL DEFAULT '';
ALTER TABLE sweeps ADD COLUMN budget_ms INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sweeps ADD COLUMN hold_ms INTEGER NOT NULL DEFAULT 0;
CREATE INDEX sweeps_budget ON sweeps (id) WHERE budget_ms > 0 AND ended_at = 0;
ALTER TABLE attempts ADD COLUMN team TEXT NOT NULL DEFAULT '';
ALTER TABLE attempts ADD COLUMN short_limit_ms INTEGER NOT NULL DEFAULT 0;
ALTER TABLE attempts ADD COLUMN held_until INTEGER NOT NULL DEFAULT 0;

-- Who spent or saved GPU time. It names no other record, so it outlives them.
CREATE TABLE usage (
  id INTEGER PRIMARY KEY, at INTEGER NOT NULL, team TEXT NOT NULL, person TEXT NOT NULL, pool TEXT NOT NULL,
  sku TEXT NOT NULL, recipe TEXT NOT NULL, useful_ms INTEGER NOT NULL, wasted_ms INTEGER NOT NULL, saved_ms INTEGER NOT NULL
) STRICT;
CREATE INDEX usage_at ON usage (at);
INSERT INTO usage (at, team, person, pool, sku, recipe, useful_ms, wasted_ms, saved_ms)
SELECT attempts.ended_at, '', coalesce(actor, ''), pool, sku,
       coalesce((SELECT key FROM attempt_points JOIN points ON points.id = point_id WHERE attempt_points.attempt_id = attempts.id), ''),
       attempts.gpu_ms * slots_valid / max(1, slots), attempts.gpu_ms - attempts.gpu_ms * slots_valid / max(1, slots), 0
FROM attempts LEFT JOIN sweeps ON sweeps.id = sweep_id WHERE chore = '' AND attempts.gpu_ms > 0;
INSERT INTO usage (at, team, person, pool, sku, recipe, useful_ms, wasted_ms, saved_ms)
SELECT sweeps.created_at, '', actor, pool, attempts.sku, key, 0, 0, sum(attempts.gpu_ms / max(1, slots))
FROM points JOIN sweeps ON sweeps.id = points.sweep_id JOIN attempts ON attempts.id = attempt_id
WHERE points.state = 'reused' GROUP BY sweeps.id, pool, attempts.sku, key;

-- How long the runs of a point took. `durations` has the same for a whole recipe.
CREATE TABLE run_times (
  key TEXT NOT NULL, kind TEXT NOT NULL, conc INTEGER NOT NULL, arm TEXT NOT NULL,
  usual_ms INTEGER NOT NULL, longest_ms INTEGER NOT NULL, startup_ms INTEGER NOT NULL, at INTEGER NOT NULL,
  PRIMARY KEY (key, kind, conc, arm)
) STRICT, WITHOUT ROWID;

-- A JSON object with what else an event has to say.
ALTER TABLE events ADD COLUMN detail TEXT NOT NULL DEFAULT '';

-- An attempt may serve several sweeps, and each of them gets the event. A running one waits when its server has not passed the probe.
DROP TRIGGER attempt_moved;
CREATE TRIGGER attempt_moved AFTER UPDATE ON attempts
WHEN old.state != new.state OR old.phases != new.phases OR (new.state = 'running' AND old.waiting != new.waiting)
  OR (new.held_until > 0 AND (old.live != new.live OR old.ending != new.ending)) BEGIN
  INSERT INTO events (type, sweep_id, subject, state)
  SELECT 'attempt', sweep_id, new.id, new.state FROM (
    SELECT new.sweep_id AS sweep_id
    UNION SELECT sweep_id FROM attempt_points JOIN points ON id = point_id WHERE attempt_points.attempt_id = new.id
    UNION SELECT sweep_id FROM points WHERE chore = new.chore AND chore != '');
END;

ALTER TABLE sweeps ADD COLUMN priority TEXT NOT NULL DEFAULT '';
UPDATE sweeps SET priority = coalesce(request -> 'priority', '') WHERE json_valid(request);
