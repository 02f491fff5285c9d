#include "store/read/processes.h"

#include "common/buffer.h"
#include "process/rights.h"
#include "store/read/builds.h"
#include "store/read/scan.h"

static struct stored_gaps read_gaps(struct reader *reader, int64_t process)
{
	AUTO_SQL struct sql *rows = reader_query(
		reader,
		"SELECT * FROM (SELECT started, ended, cause FROM gap WHERE process = ?1"
		" ORDER BY rowid DESC LIMIT 20) ORDER BY started",
		process);
	struct stored_gaps gaps = { 0 };
	struct stored_gap gap;

	while (sql_read(rows, &gap.started, &gap.ended, &gap.cause))
		LIST_ADD(reader_arena(reader), gaps, gap);
	return gaps;
}

static void read_counted(struct reader *reader, int64_t build, struct stored_process *process)
{
	AUTO_SQL struct sql *row = reader_query(
		reader,
		"SELECT total(counted_compilations), total(counted_decisions) FROM dynamic_code"
		" WHERE build = ?1 AND process = ?2",
		build, process->id);

	sql_read(row, &process->counted_compilations, &process->counted_decisions);
}

const char *processes_named(struct reader *reader, const struct process_names *names)
{
	if (!names->pid && !names->namespace && !names->pod && !names->node)
		return NULL;

	const char *statement = arena_printf(
		reader_arena(reader),
		"SELECT json_group_array(id) FROM process WHERE %s AND (?2 IS NULL OR namespace = ?2)"
		" AND (?3 IS NULL OR pod = ?3) AND (?4 IS NULL OR node = ?4)",
		names->pid ? "pid = ?1" : "?1 = 0");
	AUTO_SQL struct sql *row = reader_query(reader, statement, names->pid, names->namespace,
						names->pod, names->node);
	const char *ids = "[]";

	sql_read(row, &ids);
	return ids;
}

static struct sql *select_processes(const struct scan *scan, const char *service, int64_t states)
{
	AUTO_BUFFER struct buffer text = { 0 };

	buffer_add_text(
		&text, "SELECT id, pid, service, service_name, build, runtime, mode, program, unit,"
		       " container, started, attached, coalesce(ended, -1), state, coverage,"
		       " iif(attached IS NULL, -1, lost_events), detail, namespace, pod, node,"
		       " coalesce(uid, -1), coalesce(gid, -1), missing_capabilities FROM process"
		       " WHERE id BETWEEN :first AND :last AND started < :until"
		       " AND coalesce(ended, :since) >= :since"
		       " AND (:name IS NULL OR service_name = :name OR service IN"
		       "  (SELECT id FROM service WHERE :name IN (name, name || '@' || owner))"
		       " OR namespace NOT NULL AND " HAS_PARTS("service_name", ":name") ")");
	if (scan->filter->build)
		buffer_add_text(&text, " AND build = :build");
	if (scan->filter->processes)
		buffer_add_text(&text, " AND id IN " NAMED_PROCESSES);
	/* Nearly all have exited, so the index by state helps only to find the others. */
	buffer_printf(&text, " AND %sstate IN (NULL", states & (1 << PROCESS_EXITED) ? "+" : "");
	for (size_t i = 0; state_names[i]; i++) {
		if (states & (1 << i))
			buffer_printf(&text, ", '%s'", state_names[i]);
	}
	buffer_add_text(&text, ") ORDER BY id ASC LIMIT :limit");
	return scan_query(scan, buffer_text(&text), service);
}

struct stored_processes find_processes(struct reader *reader, const struct filter *filter,
				       const struct page *page, const char *service, int64_t states)
{
	struct scan scan = scan_after(reader, filter, page);
	AUTO_SQL struct sql *rows = select_processes(&scan, service, states);
	struct stored_processes processes = { 0 };
	struct stored_process row;
	int64_t service_id, build;
	unsigned missing;

	while (sql_read(rows, &row.id, &row.pid, &service_id, &row.service, &build, &row.runtime,
			&row.mode, &row.program, &row.unit, &row.container, &row.started,
			&row.attached, &row.ended, &row.state, &row.coverage, &row.lost_events,
			&row.detail, &row.namespace, &row.pod, &row.node, &row.uid, &row.gid,
			&missing)) {
		row.service = service_name(reader, service_id) ?: row.service;
		row.build = build_hash(reader, build);
		row.missing_capabilities = capability_names(reader_arena(reader), missing);
		row.gaps = read_gaps(reader, row.id);
		read_counted(reader, build, &row);
		LIST_ADD(reader_arena(reader), processes, row);
	}
	return processes;
}
