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

-- A running attempt waits when its server has not passed the probe.
CREATE TRIGGER attempt_probed AFTER UPDATE ON attempts
WHEN old.state = 'running' AND new.state = 'running' AND old.phases = new.phases AND old.waiting != new.waiting BEGIN
  INSERT INTO events (type, sweep_id, subject, state) VALUES ('attempt', new.sweep_id, new.id, new.state);
END;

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
