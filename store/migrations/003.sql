-- What follows for a large sweep from one of its points, as far as no transaction has got to it yet.

-- Its queued points after `after_point` are to be skipped: those of one bucket, or with '' all.
CREATE TABLE pending_skips (
  sweep_id INTEGER NOT NULL REFERENCES sweeps ON DELETE CASCADE, bucket TEXT NOT NULL, reason TEXT NOT NULL,
  after_point INTEGER NOT NULL, PRIMARY KEY (sweep_id, bucket)
) STRICT, WITHOUT ROWID;

-- The sweep's canary has passed, and this arm is still held for it.
CREATE TABLE pending_releases (
  sweep_id INTEGER NOT NULL REFERENCES sweeps ON DELETE CASCADE, arm TEXT NOT NULL, PRIMARY KEY (sweep_id, arm)
) STRICT, WITHOUT ROWID;
