-- The first step from format 1 to 2. It is one transaction, so work on large tables belongs in a
-- later step of migration/format_2.c.

-- Each time that a build became its service's latest. store/write/deploys.c keeps it.
-- A row stays when retention removes its build, which is then in kept_build.
CREATE TABLE deploy (
	id INTEGER PRIMARY KEY AUTOINCREMENT,
	service INTEGER NOT NULL,
	time INTEGER NOT NULL,
	build INTEGER NOT NULL,
	previous INTEGER, -- the build that it replaced, which retention may have removed
	process INTEGER, -- the one that shows it; without that one, the row stands as it is
	rollback INTEGER NOT NULL DEFAULT 0,
	announced INTEGER NOT NULL DEFAULT 0, -- its first regression is in the journal
	after_unknown INTEGER NOT NULL DEFAULT 0 -- deploys just before it may have been forgotten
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

-- The builds whose verdicts are in site_history. store/retention/history.c keeps both tables.
CREATE TABLE kept_build (
	id INTEGER PRIMARY KEY,
	service INTEGER NOT NULL,
	hash TEXT NOT NULL,
	label TEXT,
	origin INTEGER NOT NULL,
	modes INTEGER NOT NULL, -- a bit for each mode in which it ran
	had_gaps INTEGER NOT NULL,
	compilations INTEGER NOT NULL, -- it has to be kept anew if the build has had more since
	kept_through INTEGER -- a caller, while the keeping is under way
) STRICT;
CREATE INDEX kept_build_by_service ON kept_build (service);

CREATE TABLE site_history (
	id INTEGER PRIMARY KEY,
	service INTEGER NOT NULL,
	caller INTEGER NOT NULL, -- method
	target INTEGER NOT NULL, -- method
	nth INTEGER NOT NULL,
	changes BLOB NOT NULL, -- packed by store/site_history.c
	UNIQUE (service, caller, target, nth)
) STRICT;
ALTER TABLE service ADD COLUMN history_bytes INTEGER NOT NULL DEFAULT 0; -- an estimate

-- Every label that a build has had. build.label is the newest.
CREATE TABLE build_label (
	build INTEGER NOT NULL,
	label TEXT NOT NULL,
	last_started INTEGER NOT NULL,
	PRIMARY KEY (build, label)
) STRICT, WITHOUT ROWID;
INSERT INTO build_label SELECT id, label, last_started FROM build WHERE label IS NOT NULL;

-- An enum verdict_origin: 0 is observed, and 2 predicted. Format 1 may have run and analysed one
-- build, which then counts as predicted.
ALTER TABLE build ADD COLUMN origin INTEGER NOT NULL DEFAULT 0;
-- The hash of the build that has the same code and the other origin, if that was stored first.
ALTER TABLE build ADD COLUMN twin_of TEXT;
UPDATE build SET origin = 2 WHERE id IN (SELECT build FROM process WHERE mode = 'analyze')
OR EXISTS (SELECT 1 FROM build_tree WHERE build = build.id AND mode = 2);

-- An earlier build had the same module ids, so this one's hash takes in its assemblies' contents.
ALTER TABLE build ADD COLUMN rewritten INTEGER NOT NULL DEFAULT 0;
-- These tell a rewritten assembly from the one whose module id it kept. Only own code has a digest
-- of its content. Both are null in builds from format 1, until those run again.
ALTER TABLE build_assembly ADD COLUMN metadata_size INTEGER;
ALTER TABLE build_assembly ADD COLUMN content BLOB;

ALTER TABLE process ADD COLUMN flags INTEGER NOT NULL DEFAULT 0;
UPDATE process SET flags = 1 WHERE identity GLOB 'trace:*';
-- Where it runs in Kubernetes, and as whom. Null is unknown.
ALTER TABLE process ADD COLUMN namespace TEXT;
ALTER TABLE process ADD COLUMN pod TEXT;
ALTER TABLE process ADD COLUMN node TEXT;
ALTER TABLE process ADD COLUMN uid INTEGER;
ALTER TABLE process ADD COLUMN gid INTEGER;
-- What the daemon lacked for it, with the bits of process/rights.h.
ALTER TABLE process ADD COLUMN missing_capabilities INTEGER NOT NULL DEFAULT 0;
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

-- As "/A/B/", the assemblies that the build's first process had no right to read, nor had loaded.
ALTER TABLE build ADD COLUMN denied TEXT;
-- Files that its one process ran could not be read. It is in no deploy, and has no assemblies.
ALTER TABLE build ADD COLUMN unidentified INTEGER NOT NULL DEFAULT 0;

-- How much of its share of dynamic code a process has used, and what was only counted beyond it.
-- The row of process 0 is the build's, whose share only new trees use up.
CREATE TABLE dynamic_code (
	build INTEGER NOT NULL,
	process INTEGER NOT NULL,
	compilations INTEGER NOT NULL,
	decisions INTEGER NOT NULL,
	counted_compilations INTEGER NOT NULL,
	counted_decisions INTEGER NOT NULL,
	PRIMARY KEY (build, process)
) STRICT, WITHOUT ROWID;

-- It outlives the service, which the limit may have removed. An empty service is the total.
CREATE TABLE limit_hit (
	kind INTEGER NOT NULL, -- enum limit
	service TEXT NOT NULL,
	owner TEXT NOT NULL,
	hits INTEGER NOT NULL,
	last INTEGER NOT NULL,
	PRIMARY KEY (kind, service, owner)
) STRICT, WITHOUT ROWID;

-- Samples of format 1 count in none of the following columns, so they show as unknown.
ALTER TABLE build ADD COLUMN timed_samples INTEGER NOT NULL DEFAULT 0;
ALTER TABLE build ADD COLUMN cpu_nanoseconds INTEGER NOT NULL DEFAULT 0;
-- In the JIT, the host and code at tier 0; and in any other code that was seen to be compiled.
ALTER TABLE build ADD COLUMN startup_samples INTEGER NOT NULL DEFAULT 0;
ALTER TABLE build ADD COLUMN warm_samples INTEGER NOT NULL DEFAULT 0;
-- Only in bucket 0: where in the callee the samples fell, and those in the caller next to the call.
ALTER TABLE cpu_site ADD COLUMN in_body INTEGER NOT NULL DEFAULT 0;
ALTER TABLE cpu_site ADD COLUMN at_entry INTEGER NOT NULL DEFAULT 0;
ALTER TABLE cpu_site ADD COLUMN at_exit INTEGER NOT NULL DEFAULT 0;
ALTER TABLE cpu_site ADD COLUMN around INTEGER NOT NULL DEFAULT 0;

-- Where the assemblies lie that a build's code is in or calls, so that they can be read again.
CREATE TABLE build_file (
	id INTEGER PRIMARY KEY,
	build INTEGER NOT NULL,
	content BLOB NOT NULL, -- the hash of its metadata and IL
	assembly TEXT NOT NULL,
	path TEXT NOT NULL, -- as the process saw it
	entry TEXT, -- its name within a bundle
	size INTEGER NOT NULL,
	flags INTEGER NOT NULL,
	precompiled BLOB, -- for own code; see store/precompiled_row.c
	UNIQUE (build, content)
) STRICT;
ALTER TABLE module ADD COLUMN content BLOB;

-- What rundowns say of code that was there when we attached. These are no compilations.
CREATE TABLE listed_method (
	build INTEGER NOT NULL,
	method INTEGER NOT NULL,
	body INTEGER NOT NULL,
	tiers INTEGER NOT NULL, -- a bit for each enum tier, from all of the build's processes
	PRIMARY KEY (build, method)
) STRICT, WITHOUT ROWID;
-- Why the last of its processes to need a rundown got none.
ALTER TABLE build ADD COLUMN no_rundown TEXT;

-- Samples by the optimised code that called their method, for the build's whole life. Unlike
-- cpu_site it needs no decisions, so predicted ones can be laid beside it. See struct call_key.
CREATE TABLE cpu_call (
	build INTEGER NOT NULL,
	callee INTEGER NOT NULL,
	caller INTEGER NOT NULL,
	stack_caller INTEGER NOT NULL,
	in_body INTEGER NOT NULL,
	at_entry INTEGER NOT NULL,
	at_exit INTEGER NOT NULL,
	around INTEGER NOT NULL,
	PRIMARY KEY (build, callee, caller, stack_caller)
) STRICT, WITHOUT ROWID;
