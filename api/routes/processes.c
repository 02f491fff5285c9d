#include "store/read/processes.h"
#include "analysis/coverage/coverage.h"
#include "api/printer.h"
#include "api/request.h"
#include "common/text.h"
#include "dotnet/jit/limits.h"

#define PIDS_NAMED_MAX 10

static const char *const coverages[] = { "full", "partial", NULL };

/* The common service filter would refuse the name of a process that was never recorded. */
static const struct parameter parameters[] = {
	{ "service", .description = "Keep only this service, given as NAME or NAME@OWNER." },
	{ "state", PARAMETER_CHOICES, "Keep only the processes in these states.",
	  .choices = state_names },
	{ "running", PARAMETER_BOOLEAN,
	  .description =
		  "Keep only the processes that still run or, if false, those that have ended." },
	{ 0 },
};

#define ROW struct stored_gap
static const struct field gap_fields[] = {
	{ "started", AS_KNOWN_TIME(started), "Recording stopped or began to lose events then." },
	{ "ended", AS_TIME(ended), "Recording was whole again from this time." },
	{ "cause", AS_TEXT(cause), "This says what interrupted the recording." },
	{ 0 },
};
#undef ROW

#define ROW struct stored_process
static const struct field fields[] = {
	{ "id", AS_ID(id), "This identifies the process. Unlike a pid, it is never reused." },
	{ "pid", AS_INTEGER(pid), "The host knows the process by this id.", .in_table = true },
	{ "service", AS_TEXT(service),
	  "The process belongs to this service. It is null if its environment may not be read.",
	  .in_table = true },
	{ "build", AS_ID(build),
	  "The process runs this build. It is null if the process was never recorded.",
	  .in_table = true },
	{ "runtime", AS_TEXT(runtime), "It runs on this version of .NET.", .in_table = true },
	{ "mode", AS_CHOICE(mode, mode_names),
	  "This says whether it compiles in tiers, without them, or for inlinewatch analyze." },
	{ "program", AS_TEXT(program), "This is the path of its entry assembly or executable." },
	{ "unit", AS_TEXT(unit), "The process runs in this systemd unit." },
	{ "container", AS_TEXT(container), "The process runs in the container with this id." },
	{ "started", AS_KNOWN_TIME(started), "The process started then.", .in_table = true },
	{ "attached", AS_TIME(attached), "Recording began at this time." },
	{ "ended", AS_KNOWN_TIME(ended), "The process ended at this time." },
	{ "state", AS_CHOICE(state, state_names),
	  "A process is being recorded only while its state is attached.", .in_table = true },
	{ "coverage", AS_CHOICE(coverage, coverages),
	  "It is full if recording began before the application's code loaded and lost nothing.",
	  .in_table = true },
	{ "lost_events", AS_INTEGER(lost_events),
	  "This many of the runtime's events were not recorded.", .in_table = true },
	{ "detail", AS_TEXT(detail),
	  "This says why the process is in its state, what to do about it, and whether its runtime "
	  "is untested.",
	  .in_table = true },
	{ "gaps", AS_OBJECTS(gaps, gap_fields),
	  "These are the latest 20 periods in which the process was not wholly recorded." },
	{ "coverage_detail", AS_TEXT(coverage_detail),
	  "If coverage is partial, this says what is missing, and what to do." },
	{ "counted_compilations", AS_INTEGER(counted_compilations),
	  "This many compilations of dynamic code were beyond its share, and were only counted." },
	{ "counted_decisions", AS_INTEGER(counted_decisions), "They held this many decisions." },
	{ "namespace", AS_TEXT(namespace), "The process runs in this Kubernetes namespace." },
	{ "pod", AS_TEXT(pod), "It runs in the pod of this name." },
	{ "node", AS_TEXT(node), "It runs on this Kubernetes node." },
	{ "uid", AS_INTEGER(uid), "It ran as this user when it was last inspected." },
	{ "gid", AS_INTEGER(gid), "It ran with this group then." },
	{ "missing_capabilities", AS_TEXTS(missing_capabilities),
	  "The daemon lacks these capabilities, such as CAP_SYS_PTRACE, to watch the process." },
	{ 0 },
};
#undef ROW

static int list_processes(struct request *request)
{
	int64_t states = request_number(request, "state", -1);
	int64_t exited = 1 << PROCESS_EXITED;

	if (request_text(request, "running"))
		states &= request_number(request, "running", 0) ? ~exited : exited;

	struct stored_processes processes =
		find_processes(request->reader, &request->filter, &request->page,
			       request_text(request, "service"), states);
	LIST_FOREACH (process, processes) {
		process->detail =
			jit_warn_if_untested(request->arena, process->runtime, process->detail);
		process->coverage_detail = text_equal(process->coverage, "partial")
						   ? why_partial(request->reader, process->id)
						   : NULL;
		reply_add_at(request, process, process->id);
	}
	return 0;
}

/* The processes that one explanation is about. */
struct partial_processes {
	int64_t pids[PIDS_NAMED_MAX];
	size_t count; /* named or not */
};

static void print_partial(struct printer *printer, const struct partial_processes *partial)
{
	print_line_end(printer);
	print(printer, STYLE_YELLOW, "Why the coverage of %s is partial (pid",
	      partial->count > 1 ? "each of these processes" : "this process");
	for (size_t i = 0; i < partial->count && i < PIDS_NAMED_MAX; i++)
		print(printer, STYLE_YELLOW, "%s %lld", i ? "," : "", (long long)partial->pids[i]);
	if (partial->count > PIDS_NAMED_MAX)
		print(printer, STYLE_YELLOW, " and %zu more", partial->count - PIDS_NAMED_MAX);
	print_line(printer, STYLE_YELLOW, "):");
	print_paragraph(printer, STYLE_PLAIN, 2, (const char *)map_key(partial).data);
}

static bool has_pods(const json_t *rows)
{
	JSON_FOREACH (row, rows) {
		if (member_text(row, "pod", NULL))
			return true;
	}
	return false;
}

/* Where there are pods, they get a column after the service, whose name has the namespace. */
static void print_process_table(struct printer *printer, const json_t *rows)
{
	struct field columns[ARRAY_LENGTH(fields) + 1];
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_LENGTH(fields); i++) {
		columns[count++] = fields[i];
		if (text_equal(fields[i].name, "service") && has_pods(rows))
			columns[count++] = (struct field){ "pod", FIELD_TEXT, .in_table = true };
	}
	print_table(printer, columns, rows);
}

static void print_processes(struct printer *printer, const json_t *reply)
{
	const json_t *rows = json_object_get(reply, "items");
	AUTO_MAP struct map by_explanation = { 0 };

	print_process_table(printer, rows);
	JSON_FOREACH (row, rows) {
		const char *explanation = member_text(row, "coverage_detail", NULL);
		struct partial_processes *partial;

		if (!explanation)
			continue;
		partial = map_ensure_text(&by_explanation, explanation, sizeof(*partial), NULL);
		if (partial->count < PIDS_NAMED_MAX)
			partial->pids[partial->count] = member_integer(row, "pid", 0);
		partial->count++;
	}
	MAP_FOREACH (struct partial_processes, partial, &by_explanation)
		print_partial(printer, partial);
}

const struct route processes_route = {
	.path = "/v1/processes",
	.name = "processes",
	.summary = "The .NET processes seen, and how well each was recorded",
	.description = "since and until keep the processes that were alive in that time.",
	.kind = ROUTE_LIST,
	.filters = FILTER_BUILD | FILTER_PID | FILTER_TIME,
	.parameters = parameters,
	.fields = fields,
	.run = list_processes,
	.print_text = print_processes,
};
