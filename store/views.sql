-- The views that are a promise to users. A migration drops them first, and creates them last.

-- Subqueries, unlike joins, spare a query the unpacking of the columns that it does not use.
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
	(SELECT name FROM method_name WHERE id = (SELECT method FROM body WHERE id = t.root)) AS root,
	(SELECT name FROM method_name WHERE id = (SELECT method FROM body WHERE id = n.caller))
		AS caller,
	(SELECT name FROM method_name WHERE id = (SELECT method FROM body WHERE id = n.callee))
		AS callee,
	(SELECT y.method || '_' || target || '_' || nth FROM body y CROSS JOIN call_at
		WHERE y.id = n.caller AND body = y.id AND il_offset = n.il_offset) AS callsite,
	n.il_offset AS il_offset,
	(SELECT (SELECT path FROM file WHERE id = coalesce(call_at.file, y.file))
		FROM body y CROSS JOIN call_at WHERE y.id = n.caller AND body = y.id
		AND il_offset = n.il_offset AND call_at.line NOT NULL) AS file,
	(SELECT line FROM call_at WHERE body = n.caller AND il_offset = n.il_offset) AS line,
	(SELECT col FROM call_at WHERE body = n.caller AND il_offset = n.il_offset) AS "column",
	(SELECT il_size FROM body WHERE id = n.callee) AS callee_il_size,
	n.reason IS NULL AS inlined,
	(SELECT text FROM reason WHERE id = n.reason) AS reason,
	CASE WHEN n.il_offset IS NULL THEN 'unplaced' WHEN n.flags & 1 THEN 'inferred'
		ELSE 'exact' END AS placement,
	n.flags & 2 <> 0 AS discarded,
	n.flags & 4 <> 0 AS guarded,
	n.flags & 8 <> 0 AS own,
	c.flags & 1 = 0 AS complete,
	c.flags & 2 <> 0 AS final,
	iif(b.origin = 0, 'observed', 'predicted') AS origin,
	p.namespace AS namespace,
	p.pod AS pod,
	p.node AS node
FROM deciding_compilation c
JOIN process p ON p.id = c.process
JOIN build b ON b.id = p.build
JOIN service s ON s.id = b.service
CROSS JOIN tree t ON t.id = c.tree
-- It has one row. Without a loop of no known order before the nodes' virtual table, SQLite sorts
-- the whole view for ORDER BY compilation, ordinal, and not each compilation by itself.
CROSS JOIN byte_values
CROSS JOIN node n ON n.tree = t.id;

-- real_reason and placement repeat site_real_reason in analysis/refusal.c and
-- site_placement in verdict.c, and a test holds them to that.
CREATE VIEW callsites AS
SELECT site.caller || '_' || site.target || '_' || site.nth AS id,
	s.name AS service,
	b.hash AS build,
	(SELECT name FROM method_name WHERE id = site.caller) AS caller,
	(SELECT name FROM method_name WHERE id = site.target) AS callee,
	site.il_offset AS il_offset,
	(SELECT (SELECT path FROM file WHERE id = coalesce(call_at.file, body.file)) FROM call_at
		WHERE body = site.body AND il_offset = site.il_offset AND line NOT NULL) AS file,
	(SELECT line FROM call_at WHERE body = site.body AND il_offset = site.il_offset) AS line,
	(SELECT col FROM call_at WHERE body = site.body AND il_offset = site.il_offset) AS "column",
	CASE WHEN site.inlined = 0 THEN 'refused' WHEN site.refused > 0 THEN 'mixed'
		WHEN site.guarded > 0 THEN 'guarded' ELSE 'inlined' END AS verdict,
	site.inlined AS inlined_count,
	site.refused AS refused_count,
	(SELECT text FROM reason WHERE id = site.reason) AS reason,
	site.own AS own,
	coalesce((SELECT CASE WHEN n.flags & 256 THEN NULL
		WHEN callee.flags & 4 THEN 'Inlinee is marked as no inline'
		WHEN callee.module NOT NULL THEN coalesce(
			-- The refusal that the runtime cached.
			(SELECT text FROM (SELECT r.text, earlier.tree, other.id != b.id AS elsewhere,
					NOT EXISTS (SELECT 1 FROM build_tree
						WHERE build = other.id AND tree = earlier.tree) AS replaced
				FROM first_refusal earlier CROSS JOIN reason r ON r.id = earlier.reason
				CROSS JOIN build other ON other.service = b.service AND other.runtime IS b.runtime
				WHERE earlier.callee = callee.id AND earlier.thunk = (n.flags & 64 != 0)
				AND other.id IN (SELECT build FROM build_tree WHERE tree = earlier.tree
					UNION SELECT p.build FROM compilation_index i
					CROSS JOIN compilation_block k ON k.id = i.block
					CROSS JOIN process p ON p.id = k.process WHERE i.key = -earlier.tree))
			ORDER BY elsewhere, replaced, tree LIMIT 1),
			-- What the callee's IL shows.
			CASE WHEN callee.flags & (64 | (1 << 20)) = 64
				OR (callee.flags & (64 | 128) AND CAST(b.runtime AS INTEGER) BETWEEN 1 AND 9)
				THEN 'has exception handling'
			WHEN callee.flags & 256 THEN 'is synchronized'
			WHEN callee.il_size > 1024 AND NOT callee.flags & 8 THEN 'too many il bytes' END) END
		FROM body y CROSS JOIN build_module m ON m.build = b.id AND m.module = y.module
		CROSS JOIN build_tree f ON f.build = b.id AND f.tree IN (SELECT id FROM tree WHERE root = y.id
			UNION SELECT tree FROM tree_member WHERE key = y.id AND roles & 1)
		CROSS JOIN node n ON n.tree = f.tree
		CROSS JOIN body callee ON callee.id = n.callee
		WHERE site.reason = 5 AND y.method = site.caller
		AND iif(y.id = site.body, n.il_offset = site.il_offset, EXISTS (SELECT 1 FROM call_at
			WHERE body = y.id AND il_offset = n.il_offset AND target = site.target AND nth = site.nth))
		AND n.caller = y.id AND n.reason = 5 AND NOT n.flags & 2),
		(SELECT text FROM reason WHERE id = site.reason)) AS real_reason,
	CASE WHEN (site.inlined > 0 AND site.inlined = site.inferred_inlined)
		OR (site.refused > 0 AND site.refused = site.inferred_refused)
		OR (site.refused = 0 AND site.guarded > 0 AND site.guarded = site.inferred_guarded)
		THEN 'inferred' ELSE 'exact' END AS placement,
	iif(b.origin = 0, 'observed', 'predicted') AS origin
FROM build_site site
JOIN build b ON b.id = site.build
JOIN service s ON s.id = b.service
LEFT JOIN body ON body.id = site.body;
