-- From schema version 1 to 2: calls and listings are packed. store/migration/code.c fills these.

DROP INDEX call_dispatched;

-- Every call instruction of each body that has BODY_CALLS_LISTED, and makes a call.
-- See store/call_list.h. The view `call_at` gives one of them.
CREATE TABLE call_list (
	body INTEGER PRIMARY KEY,
	offsets TEXT NOT NULL,
	layout TEXT NOT NULL,
	bits BLOB NOT NULL
) STRICT;

-- The bodies that have a call to the target with CALL_DISPATCHED.
CREATE TABLE dispatched_call (
	target INTEGER NOT NULL,
	body INTEGER NOT NULL,
	PRIMARY KEY (target, body)
) STRICT, WITHOUT ROWID;

-- The listings of a module's bodies, from the one after the last block's. See store/listing_block.h.
CREATE TABLE listing_block (
	module INTEGER NOT NULL,
	last_body INTEGER NOT NULL,
	packed BLOB NOT NULL,
	UNIQUE (module, last_body)
) STRICT;
