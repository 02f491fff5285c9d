-- From schema version 1 to 2: decisions and tallies are packed as store/packed.h describes.
-- store/migration/pack_trees.c fills these tables.

DROP INDEX node_by_caller;
DROP INDEX node_by_callee;
DROP INDEX node_by_rare_reason;
DROP INDEX build_site_by_rare_reason;
DROP INDEX build_site_partly_inlined;
DROP INDEX tree_by_root;
ALTER TABLE tree RENAME TO old_tree;

-- Each distinct outcome of compiling a root, stored once. Tier 0 code has a tree with no nodes.
-- See store/tree_rows.h. The view `node` has a row for each decision.
CREATE TABLE tree (
	id INTEGER PRIMARY KEY,
	root INTEGER NOT NULL, -- body
	instantiation INTEGER,
	hash INTEGER NOT NULL,
	inlined INTEGER NOT NULL,
	refused INTEGER NOT NULL,
	own INTEGER NOT NULL, -- how many nodes have NODE_OWN
	layout TEXT NOT NULL,
	nodes BLOB NOT NULL,
	tail_calls BLOB NOT NULL
) STRICT;
CREATE INDEX tree_by_root ON tree (root, hash);

-- See store/tree_index.h. The view `tree_member` has a row for each key and tree.
CREATE TABLE tree_index (
	key INTEGER NOT NULL,
	block INTEGER NOT NULL,
	trees BLOB NOT NULL,
	PRIMARY KEY (key, block)
) STRICT, WITHOUT ROWID;

-- The refusals after which the runtime gives only "noinline per IL/cached result" for the callee.
CREATE TABLE first_refusal (
	callee INTEGER NOT NULL, -- body
	thunk INTEGER NOT NULL,
	tree INTEGER NOT NULL,
	reason INTEGER NOT NULL,
	PRIMARY KEY (callee, thunk, tree)
) STRICT, WITHOUT ROWID;

-- The decisions of each build_tree row, by call site. Discarded ones do not count.
-- See store/site_rows.h. The view `build_site` has a row for each site.
CREATE TABLE build_caller (
	build INTEGER NOT NULL,
	caller INTEGER NOT NULL, -- method
	body INTEGER NOT NULL,
	own INTEGER NOT NULL, -- whether any of the sites is
	count INTEGER NOT NULL,
	layout TEXT NOT NULL,
	sites BLOB NOT NULL,
	PRIMARY KEY (build, caller)
) STRICT, WITHOUT ROWID;

CREATE TABLE rare_site (
	build INTEGER NOT NULL,
	kind INTEGER NOT NULL,
	caller INTEGER NOT NULL,
	PRIMARY KEY (build, kind, caller)
) STRICT, WITHOUT ROWID;

-- One blob of the bytes from 1 to 255, with which the views read packed numbers.
CREATE TABLE byte_values (bytes BLOB NOT NULL) STRICT;

-- See store/compilation_blocks.h. The view `compilation` has a row for each compilation.
CREATE TABLE compilation_block (
	id INTEGER PRIMARY KEY,
	process INTEGER NOT NULL,
	time INTEGER NOT NULL, -- the earliest
	count INTEGER NOT NULL,
	layout TEXT NOT NULL,
	rows BLOB NOT NULL
) STRICT;
CREATE INDEX compilation_block_by_process ON compilation_block (process);

CREATE TABLE compilation_index (
	key INTEGER NOT NULL,
	block INTEGER NOT NULL,
	PRIMARY KEY (key, block)
) STRICT, WITHOUT ROWID;

-- The compilations that have decisions. Plain SQL cannot see that blocks hold ids in order, so
-- without these, a query on `decisions` could neither seek to a compilation nor sort by it.
CREATE TABLE deciding_id (id INTEGER PRIMARY KEY) STRICT;

-- The runtime's method id of OSR code that is final: later code may replace it.
CREATE TABLE osr_handle (
	compilation INTEGER PRIMARY KEY,
	handle INTEGER NOT NULL
) STRICT;

-- The greatest id that has been given out.
CREATE TABLE last_compilation (id INTEGER NOT NULL) STRICT;
INSERT INTO last_compilation
VALUES (ifnull((SELECT seq FROM sqlite_sequence WHERE name = 'compilation'), 0));
DROP INDEX compilation_by_process;
DROP INDEX compilation_by_tree;

-- Tells a reader when what it remembers of the methods' names no longer holds.
CREATE TABLE deleted_methods (count INTEGER NOT NULL) STRICT;
INSERT INTO deleted_methods VALUES (0);
CREATE TRIGGER count_deleted_method AFTER DELETE ON method
BEGIN
	UPDATE deleted_methods SET count = count + 1;
END;
