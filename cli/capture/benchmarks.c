#include "cli/capture/benchmarks.h"

#include "cli/analyze/target.h"
#include "common/io.h"
#include "common/utf.h"
#include "dotnet/assembly/deps.h"
#include "dotnet/assembly/paths.h"

/* Parameters can make a name of any length. */
#define NAME_LENGTH_MAX 200

struct benchmark benchmark_of_process(const struct process_view *view)
{
	struct span arguments = buffer_span(&view->arguments);
	struct benchmark benchmark = { 0 };

	for (const char *argument; span_text(&arguments, &argument);) {
		if (text_equal(argument, "--benchmarkName"))
			span_text(&arguments, &benchmark.name);
		else if (text_equal(argument, "--job"))
			span_text(&arguments, &benchmark.job);
		else if (text_equal(argument, "--benchmarkId"))
			span_text(&arguments, &benchmark.number);
	}
	return benchmark.number ? benchmark : (struct benchmark){ 0 };
}

bool may_host_benchmarks(const char *program)
{
	AUTO_FREE char *folder = path_folder(program);
	AUTO_FREE char *library = xasprintf("%s/BenchmarkDotNet.dll", folder);
	CLEANUP(analyze_target_clear) struct analyze_target target = { 0 };
	struct error error;

	return access(library, F_OK) == 0 &&
	       analyze_target_open(program, NULL, &target, &error) == 0 &&
	       analyze_target_refers_to(&target, "BenchmarkDotNet BenchmarkDotNet.Annotations");
}

char *benchmark_service(const struct benchmark *benchmark, const char *prefix, struct map *known)
{
	AUTO_BUFFER struct buffer name = { 0 };
	bool added;

	if (prefix)
		buffer_printf(&name, "%s/", prefix);
	buffer_add_text(&name, benchmark->name);
	/* A job without a name comes as the list of all its settings. */
	if (benchmark->job && !text_equal(benchmark->job, "Default") &&
	    !strchr(benchmark->job, '='))
		buffer_printf(&name, "/%s", benchmark->job);
	buffer_truncate(&name, utf8_prefix_length(buffer_text(&name), NAME_LENGTH_MAX));

	/* A benchmark that is launched several times keeps its number. */
	size_t size = strlen(benchmark->number) + 1;
	char *first = map_ensure_text(known, buffer_text(&name), size, &added);
	if (added)
		memcpy(first, benchmark->number, size);
	if (!text_equal(first, benchmark->number))
		buffer_printf(&name, "/%s", benchmark->number);
	return buffer_take(&name);
}

void benchmark_list_own(const char *program, struct text_list *names)
{
	AUTO_FREE char *folder = path_folder(program);
	AUTO_FREE char *generated = path_assembly_name(program);
	AUTO_FREE char *deps = xasprintf("%s/%s" DEPS_SUFFIX, folder, generated);
	AUTO_TEXT_LIST struct text_list projects = { 0 };

	deps_read_path(deps, &projects);
	for (size_t i = 0; i < projects.count; i++) {
		if (!text_equal(projects.items[i], generated))
			text_list_add(names, projects.items[i]);
	}
}
