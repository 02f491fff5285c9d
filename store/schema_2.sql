-- From schema version 1 to 2.

-- Each time that a build became its service's latest. store/write/deploys.c keeps it.
CREATE TABLE deploy (
	id INTEGER PRIMARY KEY AUTOINCREMENT,
	service INTEGER NOT NULL,
	time INTEGER NOT NULL,
	build INTEGER NOT NULL,
	previous INTEGER, -- the build that it replaced, which retention may have removed
	process INTEGER, -- the one that shows it; without that one, the row stands as it is
	rollback INTEGER NOT NULL DEFAULT 0,
	announced INTEGER NOT NULL DEFAULT 0 -- its first regression is in the journal
) STRICT;
CREATE INDEX deploy_by_service ON deploy (service, time);
CREATE INDEX deploy_by_build ON deploy (build, time);
CREATE INDEX process_by_last_seen ON process (service, last_seen);
-- Orders "latest" and "previous": the time of its last deploy, or while it is the latest, of its
-- last start.
ALTER TABLE build ADD COLUMN recency INTEGER NOT NULL DEFAULT 0;

-- deploys_fill derives the timeline from the processes. Where those are gone, a build's row still
-- shows its first start, and a last one at a time when no other build ran.
INSERT INTO deploy (service, time, build)
SELECT service, min(first_seen, last_started), id FROM build b
WHERE NOT EXISTS (SELECT 1 FROM process WHERE build = b.id AND attached <= b.first_seen);
INSERT INTO deploy (service, time, build)
SELECT service, last_started, id FROM build b WHERE last_started > first_seen
AND NOT EXISTS (SELECT 1 FROM process WHERE build = b.id AND started = b.last_started)
AND NOT EXISTS (SELECT 1 FROM build o WHERE o.service = b.service AND o.id != b.id
	AND b.last_started BETWEEN o.first_seen AND o.last_seen);

-- Every label that a build has had. build.label is the newest.
CREATE TABLE build_label (
	build INTEGER NOT NULL,
	label TEXT NOT NULL,
	last_started INTEGER NOT NULL,
	PRIMARY KEY (build, label)
) STRICT, WITHOUT ROWID;
INSERT INTO build_label SELECT id, label, last_started FROM build WHERE label IS NOT NULL;

-- An earlier build had the same module ids, so this one's hash takes in its assemblies' contents.
ALTER TABLE build ADD COLUMN rewritten INTEGER NOT NULL DEFAULT 0;
-- These tell a rewritten assembly from the one whose module id it kept. Only own code has a digest
-- of its content. Both are null in builds from format 1, until those run again.
ALTER TABLE build_assembly ADD COLUMN metadata_size INTEGER;
ALTER TABLE build_assembly ADD COLUMN content BLOB;

ALTER TABLE process ADD COLUMN flags INTEGER NOT NULL DEFAULT 0;
UPDATE process SET flags = 1 WHERE identity GLOB 'trace:*';
-- Retention has removed a process of the build that was not recorded whole.
ALTER TABLE build ADD COLUMN had_gaps INTEGER NOT NULL DEFAULT 0;

-- What Visual Basic and F# generate is named after its owner, but not in the modules of format 1,
-- which get MODULE_FORMER_NAMES. compiled_name is the compiler's, and null for all other methods.
UPDATE module SET flags = flags | 256;
ALTER TABLE body ADD COLUMN compiled_name TEXT;

-- How many of a site's decisions may belong to another call. See site_placement in verdict.c.
ALTER TABLE build_site ADD COLUMN inferred_inlined INTEGER NOT NULL DEFAULT 0;
ALTER TABLE build_site ADD COLUMN inferred_guarded INTEGER NOT NULL DEFAULT 0;
ALTER TABLE build_site ADD COLUMN inferred_refused INTEGER NOT NULL DEFAULT 0;
UPDATE build_site SET inferred_inlined = doubt.inlined, inferred_guarded = doubt.guarded,
	inferred_refused = doubt.refused
FROM (SELECT f.build, y.method, c.target, c.nth, sum(n.reason IS NULL) AS inlined,
		sum(n.reason IS NULL AND n.flags & 4) AS guarded, count(n.reason) AS refused
	FROM node n CROSS JOIN build_tree f ON f.tree = n.tree
	CROSS JOIN call c ON c.body = n.caller AND c.il_offset = n.il_offset
	CROSS JOIN body y ON y.id = n.caller
	WHERE n.flags & 3 = 1 GROUP BY f.build, y.method, c.target, c.nth) doubt
WHERE (build_site.build, caller, build_site.target, build_site.nth)
	= (doubt.build, doubt.method, doubt.target, doubt.nth);

-- A call through a function pointer had the runtime's "<null>" for a name.
UPDATE method SET name = 'Invoke', signature = '(...)'
WHERE name = '<null>' AND type IN (SELECT id FROM type WHERE name = '<null>' AND assembly IS NULL);
UPDATE type SET name = '<function pointer>' WHERE name = '<null>' AND assembly IS NULL;

-- Whatever the process compiled before this time is stored, or lies in a gap. The next gap starts
-- here and not at last_seen, as one thread's events can overtake another's.
ALTER TABLE process ADD COLUMN whole_until INTEGER NOT NULL DEFAULT 0;
UPDATE process SET whole_until = last_seen;


-- How often a gap was opened or made longer. Retention does not lower it.
CREATE TABLE gap_count (
	cause TEXT PRIMARY KEY,
	count INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO gap_count SELECT cause, count(*) FROM gap GROUP BY cause;

-- The last two columns are new. They repeat site_real_reason in analysis/refusal.c and
-- site_placement in verdict.c, and a test holds them to that.
DROP VIEW callsites;
CREATE VIEW callsites AS
SELECT site.caller || '_' || site.target || '_' || site.nth AS id,
	s.name AS service,
	b.hash AS build,
	(SELECT name FROM method_name WHERE id = site.caller) AS caller,
	(SELECT name FROM method_name WHERE id = site.target) AS callee,
	site.il_offset AS il_offset,
	(SELECT path FROM file WHERE id = coalesce(call.file, body.file)
		AND call.line IS NOT NULL) AS file,
	call.line AS line,
	call.col AS "column",
	CASE WHEN site.inlined = 0 THEN 'refused' WHEN site.refused > 0 THEN 'mixed'
		WHEN site.guarded > 0 THEN 'guarded' ELSE 'inlined' END AS verdict,
	site.inlined AS inlined_count,
	site.refused AS refused_count,
	(SELECT text FROM reason WHERE id = site.reason) AS reason,
	site.own AS own,
	coalesce((SELECT CASE WHEN callee.flags & 4 THEN 'Inlinee is marked as no inline'
		WHEN callee.module NOT NULL THEN coalesce(
			-- The refusal that the runtime cached.
			(SELECT text FROM (SELECT r.text, earlier.tree, other.id != b.id AS elsewhere,
					NOT EXISTS (SELECT 1 FROM build_tree
						WHERE build = other.id AND tree = earlier.tree) AS replaced
				FROM node earlier CROSS JOIN reason r ON r.id = earlier.reason
				CROSS JOIN build other ON other.service = b.service AND other.runtime IS b.runtime
				WHERE earlier.callee = n.callee AND earlier.flags & 16 AND earlier.reason != 5
				AND r.text != 'does not return' AND earlier.flags & 64 = n.flags & 64
				AND other.id IN (SELECT build FROM build_tree WHERE tree = earlier.tree
					UNION SELECT p.build FROM compilation
					CROSS JOIN process p ON p.id = process WHERE tree = earlier.tree))
			ORDER BY elsewhere, replaced, tree LIMIT 1),
			-- What the callee's IL shows.
			CASE WHEN callee.flags & (64 | (1 << 20)) = 64
				OR (callee.flags & (64 | 128) AND CAST(b.runtime AS INTEGER) BETWEEN 1 AND 9)
				THEN 'has exception handling'
			WHEN callee.flags & 256 THEN 'is synchronized'
			WHEN callee.il_size > 1024 AND NOT callee.flags & 8 THEN 'too many il bytes' END) END
		FROM body y CROSS JOIN build_module m ON m.build = b.id AND m.module = y.module
		CROSS JOIN call c ON c.body = y.id AND +c.target = site.target AND c.nth = site.nth
		CROSS JOIN node n ON n.caller = y.id AND n.il_offset = c.il_offset
		CROSS JOIN build_tree f ON f.build = b.id AND f.tree = n.tree
		CROSS JOIN body callee ON callee.id = n.callee
		WHERE site.reason = 5 AND y.method = site.caller AND +n.reason = 5 AND NOT n.flags & 2),
		(SELECT text FROM reason WHERE id = site.reason)) AS real_reason,
	CASE WHEN (site.inlined > 0 AND site.inlined = site.inferred_inlined)
		OR (site.refused > 0 AND site.refused = site.inferred_refused)
		OR (site.refused = 0 AND site.guarded > 0 AND site.guarded = site.inferred_guarded)
		THEN 'inferred' ELSE 'exact' END AS placement
FROM build_site site
JOIN build b ON b.id = site.build
JOIN service s ON s.id = b.service
LEFT JOIN body ON body.id = site.body
LEFT JOIN call ON call.body = site.body AND call.il_offset = site.il_offset;

-- As "/A/B/", the assemblies that the build's first process had no right to read, nor had loaded.
ALTER TABLE build ADD COLUMN denied TEXT;
-- Files that its one process ran could not be read. It is in no deploy, and has no assemblies.
ALTER TABLE build ADD COLUMN unidentified INTEGER NOT NULL DEFAULT 0;
