-- The tables that `inlinewatch ship` fills and `inlinewatch fleet` reads. Load this on every server:
--
--     clickhouse-client --multiquery < schema.sql
--
-- A row that is sent twice has the same key both times, so queries with FINAL count it once.
-- What is not known is 0 or empty.

CREATE DATABASE IF NOT EXISTS inlinewatch;

-- Each decision in each process's final code. Count only the rows with replaced = 0.
-- The order puts the processes' rows for one call side by side, where they compress best.
CREATE TABLE IF NOT EXISTS inlinewatch.verdicts (
	service String,
	build String,
	host String,
	process String,
	pid UInt32,
	mode String,
	compilation UInt64,
	position UInt32,
	time DateTime,
	osr UInt8,
	replaced UInt8,
	context UInt64,
	root String,
	caller String,
	target String,
	nth UInt32,
	calls UInt32,
	callee String,
	callee_key UInt64,
	file String,
	line UInt32,
	inlined UInt8,
	guarded UInt8,
	own UInt8,
	caller_own UInt8,
	reason String,
	resolved_reason String,
	root_il_size UInt32,
	caller_il_size UInt32,
	callee_il_size UInt32,
	callee_flags UInt32,
	call_flags UInt32,
	inferred UInt8,
	namespace String,
	pod String,
	node String
) ENGINE = ReplacingMergeTree(replaced)
PARTITION BY toYYYYMM(time)
ORDER BY (service, build, own, root, position, process, compilation);

CREATE TABLE IF NOT EXISTS inlinewatch.builds (
	service String,
	build String,
	host String,
	host_build String,
	owner String,
	label String,
	runtime String,
	first_seen DateTime,
	last_seen DateTime,
	samples UInt64,
	revision UInt64
) ENGINE = ReplacingMergeTree(revision)
ORDER BY (service, build, host, host_build, first_seen);

-- The times in which a build was a host's latest, in milliseconds since 1970. An end of 0 is open.
CREATE TABLE IF NOT EXISTS inlinewatch.timelines (
	service String,
	build String,
	host String,
	host_build String,
	labels Array(String),
	starts Array(UInt64),
	ends Array(UInt64),
	sent UInt64
) ENGINE = ReplacingMergeTree(sent)
ORDER BY (service, build, host, host_build);

-- A site's share of the CPU is the sum of its samples over the sum of its builds' samples.
CREATE TABLE IF NOT EXISTS inlinewatch.cpu (
	service String,
	build String,
	host String,
	host_build String,
	first_seen DateTime,
	caller String,
	target String,
	nth UInt32,
	samples UInt64,
	shared_by UInt32
) ENGINE = ReplacingMergeTree(samples)
PARTITION BY toYYYYMM(first_seen)
ORDER BY (service, build, caller, target, nth, host, host_build, first_seen);

-- Each shipper's last report. The counts are of compilations.
CREATE TABLE IF NOT EXISTS inlinewatch.shippers (
	host String,
	time DateTime,
	lag_seconds UInt64,
	waiting UInt64,
	removed UInt64
) ENGINE = ReplacingMergeTree(time)
ORDER BY host;
