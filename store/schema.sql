-- Schema version 1. Times are microseconds since the Unix epoch. Bit sets and codes are named in
-- flags.h. Only the views are a promise to users.

-- Lets a reader that keeps a cursor notice that the file was replaced.
CREATE TABLE database_identity (id TEXT NOT NULL) STRICT;
INSERT INTO database_identity VALUES (lower(hex(randomblob(8))));

CREATE TABLE service (
	id INTEGER PRIMARY KEY AUTOINCREMENT,
	name TEXT NOT NULL,
	owner TEXT NOT NULL, -- a host uid, or a DynamicUser's unit
	UNIQUE (name, owner)
) STRICT;

CREATE TABLE build (
	id INTEGER PRIMARY KEY AUTOINCREMENT,
	service INTEGER NOT NULL,
	hash TEXT NOT NULL UNIQUE, -- the public id
	label TEXT,
	runtime TEXT,
	first_seen INTEGER NOT NULL,
	last_seen INTEGER NOT NULL,
	last_started INTEGER NOT NULL, -- orders "latest" and "previous"
	compilations INTEGER NOT NULL DEFAULT 0,
	inlined INTEGER NOT NULL DEFAULT 0,
	refused INTEGER NOT NULL DEFAULT 0,
	samples INTEGER NOT NULL DEFAULT 0,
	stored_bytes INTEGER NOT NULL DEFAULT 0, -- an estimate, to find the largest owner
	revision INTEGER NOT NULL DEFAULT 0 -- grows with each write to the build; keys caches
) STRICT;
CREATE INDEX build_by_service ON build (service, last_started);

-- What the build's hash covers.
CREATE TABLE build_assembly (
	build INTEGER NOT NULL,
	name TEXT NOT NULL,
	module_id BLOB NOT NULL,
	PRIMARY KEY (build, name)
) STRICT, WITHOUT ROWID;

CREATE TABLE process (
	id INTEGER PRIMARY KEY AUTOINCREMENT,
	identity TEXT NOT NULL UNIQUE, -- boot, pid and start time; for an import, pid and trace start
	service INTEGER, -- null, like build, if the process was never recorded
	service_name TEXT, -- known even then
	build INTEGER,
	pid INTEGER NOT NULL,
	runtime TEXT,
	mode TEXT, -- tiered, untiered, analyze; null until a compilation shows which
	program TEXT,
	unit TEXT,
	container TEXT,
	started INTEGER NOT NULL,
	attached INTEGER,
	ended INTEGER,
	state TEXT NOT NULL, -- attached, exited, unreachable, excluded
	detail TEXT,
	coverage TEXT, -- full, partial
	attached_late INTEGER NOT NULL DEFAULT 0,
	lost_events INTEGER NOT NULL DEFAULT 0,
	last_seen INTEGER NOT NULL DEFAULT 0, -- a crash's gap starts here
	compilations INTEGER NOT NULL DEFAULT 0, -- ever stored; a repeated import skips that many
	stored_bytes INTEGER NOT NULL DEFAULT 0 -- an estimate, for the limit on one process
) STRICT;
CREATE INDEX process_by_build ON process (build);
CREATE INDEX process_by_service ON process (service);
CREATE INDEX process_by_pid ON process (pid);
CREATE INDEX process_by_state ON process (state);

-- A time in which a process was not, or not wholly, recorded.
CREATE TABLE gap (
	process INTEGER NOT NULL,
	started INTEGER NOT NULL,
	ended INTEGER,
	cause TEXT NOT NULL
) STRICT;
CREATE INDEX gap_by_process ON gap (process);

CREATE TABLE assembly (
	id INTEGER PRIMARY KEY,
	name TEXT NOT NULL UNIQUE
) STRICT;

CREATE TABLE type (
	id INTEGER PRIMARY KEY,
	assembly INTEGER, -- null if unresolved
	name TEXT NOT NULL -- as C# writes it: System.Collections.Generic.List<T>.Enumerator
) STRICT;
CREATE INDEX type_by_name ON type (name, assembly);

-- A method's identity, the same in every build.
CREATE TABLE method (
	id INTEGER PRIMARY KEY AUTOINCREMENT,
	type INTEGER NOT NULL,
	name TEXT NOT NULL, -- Total, get_Count, .ctor; a generated method has its owner's
	signature TEXT NOT NULL, -- <T>(int, List<T>)
	part TEXT NOT NULL, -- empty, or for a generated method .lambda1(Item)
	signature_hash INTEGER NOT NULL -- of the fully qualified signature
) STRICT;
CREATE INDEX method_by_name ON method (name COLLATE NOCASE, type);
CREATE INDEX method_by_type ON method (type);
-- Explicit interface implementations, which a look-up by their last name would have to scan for.
CREATE INDEX method_explicit ON method (name) WHERE instr(substr(name, 2), '.');

CREATE VIEW method_name (id, name, assembly) AS
SELECT m.id, t.name || '.' || m.name || m.signature || m.part,
	(SELECT name FROM assembly WHERE id = t.assembly)
FROM method m JOIN type t ON t.id = m.type;

-- One version of an assembly. The hash covers its content, its PDB's, and whether it is own code.
CREATE TABLE module (
	id INTEGER PRIMARY KEY AUTOINCREMENT,
	hash BLOB NOT NULL UNIQUE,
	assembly INTEGER NOT NULL,
	flags INTEGER NOT NULL,
	no_lines TEXT -- why there are no source positions
) STRICT;

CREATE TABLE build_module (
	build INTEGER NOT NULL,
	module INTEGER NOT NULL,
	PRIMARY KEY (build, module)
) STRICT, WITHOUT ROWID;

-- Assemblies that a build loaded and that could not be read: why its decisions are unplaced.
CREATE TABLE build_problem (
	build INTEGER NOT NULL,
	path TEXT NOT NULL,
	cause TEXT NOT NULL,
	PRIMARY KEY (build, path)
) STRICT, WITHOUT ROWID;

CREATE TABLE source_text (
	id INTEGER PRIMARY KEY,
	hash BLOB NOT NULL UNIQUE,
	size INTEGER NOT NULL,
	deflated BLOB NOT NULL -- raw deflate of UTF-8 without a byte order mark
) STRICT;

CREATE TABLE file (
	id INTEGER PRIMARY KEY AUTOINCREMENT,
	module INTEGER NOT NULL,
	path TEXT NOT NULL,
	link TEXT, -- Source Link URL
	text INTEGER,
	no_text TEXT, -- why text is null
	UNIQUE (module, path)
) STRICT;

-- A method as it stands in one module. An unresolved method has a body with no module.
-- Own modules of ordinary size have a body for every method, compiled or not.
CREATE TABLE body (
	id INTEGER PRIMARY KEY,
	method INTEGER NOT NULL,
	module INTEGER,
	token INTEGER,
	il_size INTEGER,
	flags INTEGER NOT NULL,
	file INTEGER,
	line INTEGER,
	end_line INTEGER
) STRICT;
CREATE INDEX body_by_method ON body (method, module);
CREATE INDEX body_by_module ON body (module, token) WHERE module IS NOT NULL;
CREATE INDEX body_by_file ON body (file) WHERE file IS NOT NULL;

-- IL, locals, handlers and sequence points, packed by store/listing.c.
CREATE TABLE listing (
	body INTEGER PRIMARY KEY,
	packed BLOB NOT NULL
) STRICT;

-- What listings name, other than the targets in call.
CREATE TABLE token_name (
	module INTEGER NOT NULL,
	token INTEGER NOT NULL,
	name TEXT NOT NULL,
	PRIMARY KEY (module, token)
) STRICT, WITHOUT ROWID;

-- Every call instruction of each body that has BODY_CALLS_LISTED.
-- Its call site is (body.method, target, nth); the position is that of its statement.
CREATE TABLE call (
	body INTEGER NOT NULL,
	il_offset INTEGER NOT NULL,
	target INTEGER NOT NULL, -- the method that the IL names
	nth INTEGER NOT NULL, -- 1 for the body's first call to that method
	flags INTEGER NOT NULL,
	file INTEGER, -- null when it is the body's
	line INTEGER,
	col INTEGER,
	end_line INTEGER,
	end_col INTEGER,
	PRIMARY KEY (body, il_offset)
) STRICT, WITHOUT ROWID;
-- Virtual, delegate and constrained calls, whose decisions may name another method than the IL.
CREATE INDEX call_dispatched ON call (target) WHERE flags & 67;

CREATE TABLE reason (
	id INTEGER PRIMARY KEY,
	text TEXT NOT NULL UNIQUE
) STRICT;
-- These make up 95% of refusals, so they are soon met by reading on. Only the rest are indexed.
INSERT INTO reason VALUES (1, 'too many il bytes'), (2, 'does not return'),
	(3, 'unprofitable inline'), (4, 'target not direct'), (5, 'noinline per IL/cached result');

CREATE TABLE instantiation (
	id INTEGER PRIMARY KEY,
	arguments TEXT NOT NULL UNIQUE -- int, __Canon
) STRICT;

-- Each distinct outcome of compiling a root, stored once. Tier 0 code has a tree with no nodes.
CREATE TABLE tree (
	id INTEGER PRIMARY KEY,
	root INTEGER NOT NULL, -- body
	instantiation INTEGER,
	hash ANY NOT NULL, -- 64 bits of SHA-256, over the instantiation, nodes and tail calls
	inlined INTEGER NOT NULL,
	refused INTEGER NOT NULL,
	own INTEGER NOT NULL -- how many nodes have NODE_OWN
) STRICT;
CREATE INDEX tree_by_root ON tree (root, hash);

CREATE TABLE node (
	tree INTEGER NOT NULL,
	ordinal INTEGER NOT NULL,
	parent INTEGER, -- 0 for the root; null if unplaced
	depth INTEGER,
	caller INTEGER, -- body; null if unknown
	il_offset INTEGER, -- with caller, the key of a call; null if unplaced
	callee INTEGER NOT NULL, -- body
	instantiation INTEGER,
	reason INTEGER, -- null for a success
	flags INTEGER NOT NULL,
	PRIMARY KEY (tree, ordinal)
) STRICT, WITHOUT ROWID;
CREATE INDEX node_by_caller ON node (caller);
CREATE INDEX node_by_callee ON node (callee);
CREATE INDEX node_by_rare_reason ON node (reason) WHERE reason > 5;

CREATE TABLE tail_call (
	tree INTEGER NOT NULL,
	ordinal INTEGER NOT NULL,
	caller INTEGER, -- body
	callee INTEGER, -- body
	prefixed INTEGER NOT NULL,
	kind INTEGER, -- 0 optimised, 1 loop, 2 helper-assisted; null if refused
	reason INTEGER,
	PRIMARY KEY (tree, ordinal)
) STRICT, WITHOUT ROWID;

-- Ids are in commit order and never reused: they are the polling cursor.
CREATE TABLE compilation (
	id INTEGER PRIMARY KEY AUTOINCREMENT,
	process INTEGER NOT NULL,
	time INTEGER NOT NULL,
	tree INTEGER NOT NULL,
	tier INTEGER NOT NULL,
	flags INTEGER NOT NULL,
	il_size INTEGER, -- null when it is the root body's
	native_size INTEGER,
	duration_us INTEGER,
	handle INTEGER -- the runtime's method id, for OSR code: later code may replace it
) STRICT;
CREATE INDEX compilation_by_process ON compilation (process);
CREATE INDEX compilation_by_tree ON compilation (tree);

-- In how many processes of a build a tree is final code. It outlives their compilations.
CREATE TABLE build_tree (
	build INTEGER NOT NULL,
	tree INTEGER NOT NULL,
	mode INTEGER NOT NULL,
	osr INTEGER NOT NULL,
	processes INTEGER NOT NULL,
	PRIMARY KEY (build, tree, mode, osr)
) STRICT, WITHOUT ROWID;
CREATE INDEX build_tree_by_tree ON build_tree (tree);

-- The decisions of each build_tree row, by call site. Discarded ones do not count.
CREATE TABLE build_site (
	build INTEGER NOT NULL,
	caller INTEGER NOT NULL, -- method
	target INTEGER NOT NULL, -- method
	nth INTEGER NOT NULL,
	body INTEGER NOT NULL, -- with il_offset, the key of the call
	il_offset INTEGER NOT NULL,
	inlined INTEGER NOT NULL, -- guarded ones included
	guarded INTEGER NOT NULL,
	refused INTEGER NOT NULL,
	reason INTEGER, -- of the refusals, the most telling
	own INTEGER NOT NULL,
	PRIMARY KEY (build, caller, target, nth)
) STRICT, WITHOUT ROWID;
CREATE INDEX build_site_by_rare_reason ON build_site (reason) WHERE reason > 5;
-- The sites whose verdict is mixed or guarded.
CREATE INDEX build_site_partly_inlined ON build_site (build, caller, target, nth, refused)
	WHERE inlined > 0 AND refused + guarded > 0;

-- Counts by BUCKET_SECONDS; a bucket is its start in epoch seconds. The range of compilation ids
-- serves as the index on time.
CREATE TABLE compilation_count (
	bucket INTEGER NOT NULL,
	process INTEGER NOT NULL,
	tier INTEGER NOT NULL,
	count INTEGER NOT NULL,
	duration_us INTEGER NOT NULL,
	first_compilation INTEGER NOT NULL,
	last_compilation INTEGER NOT NULL,
	PRIMARY KEY (bucket, process, tier)
) STRICT, WITHOUT ROWID;

CREATE TABLE decision_count (
	bucket INTEGER NOT NULL,
	process INTEGER NOT NULL,
	tier INTEGER NOT NULL,
	reason INTEGER NOT NULL, -- 0 for successes
	count INTEGER NOT NULL,
	own INTEGER NOT NULL, -- how many of count are own
	PRIMARY KEY (bucket, process, tier, reason)
) STRICT, WITHOUT ROWID;

-- Counters for monitoring, which retention does not lower.
CREATE TABLE service_compilations (
	service INTEGER NOT NULL,
	tier INTEGER NOT NULL,
	count INTEGER NOT NULL,
	duration_us INTEGER NOT NULL,
	PRIMARY KEY (service, tier)
) STRICT, WITHOUT ROWID;

CREATE TABLE service_decisions (
	service INTEGER NOT NULL,
	reason INTEGER NOT NULL, -- 0 for successes
	count INTEGER NOT NULL,
	PRIMARY KEY (service, reason)
) STRICT, WITHOUT ROWID;

-- CPU samples by CPU_BUCKET_SECONDS. Bucket 0 holds the build's total.
CREATE TABLE cpu_method (
	build INTEGER NOT NULL,
	bucket INTEGER NOT NULL,
	method INTEGER NOT NULL,
	samples INTEGER NOT NULL, -- in the method's own code, with what it inlined
	PRIMARY KEY (build, bucket, method)
) STRICT, WITHOUT ROWID;

CREATE TABLE cpu_site (
	build INTEGER NOT NULL,
	bucket INTEGER NOT NULL,
	caller INTEGER NOT NULL,
	target INTEGER NOT NULL,
	nth INTEGER NOT NULL,
	samples INTEGER NOT NULL, -- in the callee's own code, when called from here
	shared_by INTEGER NOT NULL, -- above 1: that many sites fit, and each shows the same samples
	PRIMARY KEY (build, bucket, caller, target, nth)
) STRICT, WITHOUT ROWID;

-- Samples outside the code that we saw compiled.
CREATE TABLE cpu_other (
	build INTEGER NOT NULL,
	bucket INTEGER NOT NULL,
	kind TEXT NOT NULL, -- precompiled, native, unknown
	module TEXT NOT NULL, -- empty if unknown
	samples INTEGER NOT NULL,
	PRIMARY KEY (build, bucket, kind, module)
) STRICT, WITHOUT ROWID;

-- Builds and modules that retention has taken out of use, and whose rows it has yet to delete.
CREATE TABLE removed_build (id INTEGER PRIMARY KEY) STRICT;
CREATE TABLE removed_module (id INTEGER PRIMARY KEY) STRICT;

CREATE VIEW decisions AS
SELECT c.id || '_' || n.ordinal AS id,
	strftime('%Y-%m-%dT%H:%M:%fZ', c.time / 1000 / 1000.0, 'unixepoch') AS time,
	s.name AS service,
	b.hash AS build,
	p.pid AS pid,
	c.id AS compilation,
	CASE c.tier WHEN 1 THEN 'minopts' WHEN 2 THEN 'optimized' WHEN 3 THEN 'tier0'
		WHEN 4 THEN 'tier1' WHEN 5 THEN 'osr' WHEN 6 THEN 'tier0-instrumented'
		WHEN 7 THEN 'tier1-instrumented' ELSE 'unknown' END AS tier,
	n.ordinal AS ordinal,
	n.parent AS parent,
	n.depth AS depth,
	(SELECT name FROM method_name WHERE id = root.method) AS root,
	(SELECT name FROM method_name WHERE id = caller.method) AS caller,
	(SELECT name FROM method_name WHERE id = callee.method) AS callee,
	caller.method || '_' || call.target || '_' || call.nth AS callsite,
	n.il_offset AS il_offset,
	(SELECT path FROM file WHERE id = coalesce(call.file, caller.file)
		AND call.line IS NOT NULL) AS file,
	call.line AS line,
	call.col AS "column",
	callee.il_size AS callee_il_size,
	n.reason IS NULL AS inlined,
	(SELECT text FROM reason WHERE id = n.reason) AS reason,
	CASE WHEN n.il_offset IS NULL THEN 'unplaced' WHEN n.flags & 1 THEN 'inferred'
		ELSE 'exact' END AS placement,
	n.flags & 2 <> 0 AS discarded,
	n.flags & 4 <> 0 AS guarded,
	n.flags & 8 <> 0 AS own,
	c.flags & 1 = 0 AS complete,
	c.flags & 2 <> 0 AS final
FROM compilation c
JOIN process p ON p.id = c.process
JOIN build b ON b.id = p.build
JOIN service s ON s.id = b.service
JOIN tree t ON t.id = c.tree
JOIN node n ON n.tree = c.tree
LEFT JOIN body root ON root.id = t.root
LEFT JOIN body callee ON callee.id = n.callee
LEFT JOIN body caller ON caller.id = n.caller
LEFT JOIN call ON call.body = n.caller AND call.il_offset = n.il_offset;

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
	site.own AS own
FROM build_site site
JOIN build b ON b.id = site.build
JOIN service s ON s.id = b.service
LEFT JOIN body ON body.id = site.body
LEFT JOIN call ON call.body = site.body AND call.il_offset = site.il_offset;
