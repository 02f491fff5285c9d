/* A timeline in speedscope's format, in Chromium's trace event format, and as a table. */
#include "collector/timeline/timeline.h"

#include "common/utf.h"
#include "store/flags.h"

#include <inttypes.h>
#include <jansson.h>
#include <sys/param.h>

#define SPEEDSCOPE_SCHEMA "https://www.speedscope.app/file-format-schema.json"
#define SHARED_LANE_TID_BASE 1000000000 /* above any thread id */
#define NS_PER_US 1e3
#define NS_PER_MS 1e6

static const char *const kind_names[] = {
	[SPAN_BY_ACTIVITY] = "activity", [SPAN_BY_FIELD] = "field",    [SPAN_BY_THREAD] = "thread",
	[SPAN_BY_NAME] = "name",	 [SPAN_GUESSED] = "guess",     [SPAN_COMPILATION] = "jit",
	[SPAN_NO_STOP] = "no-stop",	 [SPAN_NO_START] = "no-start", [SPAN_NO_END] = "no-stop",
	[SPAN_INSTANT] = "instant",
};

static void write_string(FILE *output, const char *text)
{
	AUTO_FREE char *valid = text_of_utf8(span_of_text(text));
	json_auto_t *string = json_string(valid);

	json_dumpf(string, output, JSON_ENCODE_ANY);
}

static void write_lane_name(FILE *output, const struct lane *lane)
{
	if (lane->number > 0)
		fprintf(output, "\"Asynchronous %zu\"", lane->number);
	else
		fprintf(output, "\"Thread %" PRIu64 "\"", lane->thread);
}

static void write_compilation(FILE *output, const struct timeline *timeline,
			      const struct timeline_span *span)
{
	const struct compilation_facts *facts = span->compilation;

	fprintf(output, "{\"il_size\":%" PRIu32, facts->il_size);
	if (span->kind == SPAN_COMPILATION)
		fprintf(output, ",\"tier\":\"%s\",\"native_size\":%" PRIu32,
			tier_names[facts->tier], facts->native_size);
	if (timeline->has_inlining)
		fprintf(output, ",\"inlined\":%" PRIu32 ",\"refused\":%" PRIu32, facts->inlined,
			facts->refused);
	fputs(facts->has_gap ? ",\"complete\":false}" : "}", output);
}

static bool is_unpaired(const struct timeline_span *span)
{
	return !span_has_duration(span) && span->kind != SPAN_INSTANT;
}

/* speedscope shows nothing but a frame's name, so all that there is to say goes there. */
static size_t frame_of(const struct timeline *timeline, const struct timeline_span *span,
		       struct map *frames)
{
	const struct compilation_facts *facts = span->compilation;
	AUTO_BUFFER struct buffer name = { 0 };
	size_t *index;
	bool is_new;

	buffer_printf(&name, "%s%c%s", span->name->provider, facts ? ' ' : '/', span->name->text);
	if (is_unpaired(span))
		buffer_printf(&name, " [%s]", kind_names[span->kind]);
	else if (facts && timeline->has_inlining)
		buffer_printf(&name, " [%s, %" PRIu32 " inlined, %" PRIu32 " refused]",
			      tier_names[facts->tier], facts->inlined, facts->refused);
	else if (facts)
		buffer_printf(&name, " [%s]", tier_names[facts->tier]);

	index = map_ensure_text(frames, buffer_text(&name), sizeof(*index), &is_new);
	if (is_new)
		*index = map_count(frames) - 1;
	return *index;
}

struct profile_writer {
	const struct timeline *timeline;
	FILE *output;
	struct map frames;
	const char *separator;
};

static void write_edge(struct profile_writer *writer, const struct timeline_span *span, bool opens)
{
	if (span->kind == SPAN_INSTANT)
		return;
	fprintf(writer->output, "%s\n{\"type\":\"%c\",\"frame\":%zu,\"at\":%" PRId64 "}",
		writer->separator, opens ? 'O' : 'C',
		frame_of(writer->timeline, span, &writer->frames), opens ? span->start : span->end);
	writer->separator = ",";
}

static void write_profile(struct profile_writer *writer, const struct lane *lane, int64_t start,
			  int64_t end)
{
	const struct timeline_span *open = NULL;

	fputs("\n{\"type\":\"evented\",\"name\":", writer->output);
	write_lane_name(writer->output, lane);
	fprintf(writer->output,
		",\"unit\":\"nanoseconds\",\"startValue\":%" PRId64 ",\"endValue\":%" PRId64
		",\"events\":[",
		start, end);
	writer->separator = "";
	for (const struct timeline_span *span = lane->first; span; span = span->next_in_lane) {
		for (; open && open != span->under; open = open->under)
			write_edge(writer, open, false);
		write_edge(writer, span, true);
		open = span;
	}
	for (; open; open = open->under)
		write_edge(writer, open, false);
	fputs("]}", writer->output);
}

static bool has_only_instants(const struct lane *lane)
{
	const struct timeline_span *span = lane->first;

	while (span && span->kind == SPAN_INSTANT)
		span = span->next_in_lane;
	return !span;
}

void timeline_write_speedscope(const struct timeline *timeline, const char *title, FILE *output)
{
	struct profile_writer writer = { .timeline = timeline, .output = output };
	const char *separator = "";
	int64_t start = 0;
	int64_t end = 0;

	for (size_t i = 0; i < timeline->n_spans; i++) {
		start = MIN(start, timeline->spans[i]->start);
		end = MAX(end, timeline->spans[i]->end);
	}
	fputs("{\"$schema\":\"" SPEEDSCOPE_SCHEMA "\",\"exporter\":\"inlinewatch\",\"name\":",
	      output);
	write_string(output, title);
	fputs(",\"profiles\":[", output);
	LIST_FOREACH (lane, timeline->lanes) {
		if (has_only_instants(*lane))
			continue;
		fputs(separator, output);
		write_profile(&writer, *lane, start, end);
		separator = ",";
	}

	fputs("],\"shared\":{\"frames\":[", output);
	MAP_FOREACH (size_t, index, &writer.frames) {
		fputs(*index > 0 ? ",\n{\"name\":" : "\n{\"name\":", output);
		write_string(output, (const char *)map_key(index).data);
		fputc('}', output);
	}
	fputs("]}}\n", output);
	map_free(&writer.frames);
}

static uint64_t lane_tid(const struct lane *lane)
{
	return lane->number > 0 ? SHARED_LANE_TID_BASE + lane->number : lane->thread;
}

static void write_chromium_event(FILE *output, const struct timeline *timeline,
				 const struct timeline_span *span)
{
	fputs(",\n{\"name\":", output);
	write_string(output, span->name->text[0] ? span->name->text : span->name->provider);
	fputs(",\"cat\":", output);
	write_string(output, span->name->provider);
	fprintf(output, ",\"pid\":%" PRIu32 ",\"tid\":%" PRIu64 ",\"ts\":%.3f", timeline->pid,
		lane_tid(span->lane), (double)span->start / NS_PER_US);
	if (span_has_duration(span))
		fprintf(output, ",\"ph\":\"X\",\"dur\":%.3f",
			(double)(span->end - span->start) / NS_PER_US);
	else
		fputs(",\"ph\":\"i\",\"s\":\"t\"", output);

	fprintf(output, ",\"args\":{\"kind\":\"%s\",\"thread\":%" PRIu64, kind_names[span->kind],
		span->thread);
	if (span->compilation) {
		fputs(",\"fields\":", output);
		write_compilation(output, timeline, span);
	}
	if (span->fields)
		fprintf(output, ",\"fields\":%s", span->fields);
	if (span->stop_fields)
		fprintf(output, ",\"stop_fields\":%s", span->stop_fields);
	fputs("}}", output);
}

void timeline_write_chromium(const struct timeline *timeline, const char *title, FILE *output)
{
	fprintf(output,
		"{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n"
		"{\"name\":\"process_name\",\"ph\":\"M\",\"pid\":%" PRIu32 ",\"args\":{\"name\":",
		timeline->pid);
	write_string(output, title);
	fputs("}}", output);
	LIST_FOREACH (lane, timeline->lanes) {
		fprintf(output,
			",\n{\"name\":\"thread_name\",\"ph\":\"M\",\"pid\":%" PRIu32
			",\"tid\":%" PRIu64 ",\"args\":{\"name\":",
			timeline->pid, lane_tid(*lane));
		write_lane_name(output, *lane);
		fputs("}}", output);
	}
	for (size_t i = 0; i < timeline->n_spans; i++)
		write_chromium_event(output, timeline, timeline->spans[i]);
	fputs("]}\n", output);
}

/* A spreadsheet would take a cell that starts like a formula for one, and strip quotes. */
static void write_name_cell(FILE *output, const char *text)
{
	AUTO_BUFFER struct buffer cell = { 0 };

	if (text[0] != '\0' && strchr("=+-@\"", text[0]))
		buffer_add_char(&cell, '\'');
	buffer_add_printable(&cell, span_of_text(text));
	fprintf(output, "%s\t", buffer_text(&cell));
}

/* JSON leaves some control characters as they are, which a terminal would act on. */
static void write_json_cell(FILE *output, const char *json)
{
	struct span rest = span_of_text(json ? json : "");
	uint32_t character;

	for (struct span at = rest; utf8_next(&rest, &character); at = rest) {
		if (character >= 0x7f && !unicode_is_printable(character))
			fprintf(output, "\\u%04" PRIx32, character);
		else
			fwrite(at.data, 1, at.size - rest.size, output);
	}
}

static void write_row(FILE *output, const struct timeline *timeline,
		      const struct timeline_span *span)
{
	fprintf(output, "%zu\t", span->id);
	if (span->parent)
		fprintf(output, "%zu", span->parent->id);
	fprintf(output, "\t%u\t%" PRIu64 "\t%.6f\t", span->depth, span->thread,
		(double)span->start / NS_PER_MS);
	if (span_has_duration(span))
		fprintf(output, "%.6f", (double)(span->end - span->start) / NS_PER_MS);
	fprintf(output, "\t%s\t", kind_names[span->kind]);
	write_name_cell(output, span->name->provider);
	write_name_cell(output, span->name->text);
	if (span->compilation)
		write_compilation(output, timeline, span);
	write_json_cell(output, span->fields);
	fputc('\t', output);
	write_json_cell(output, span->stop_fields);
	fputc('\n', output);
}

void timeline_write_table(const struct timeline *timeline, const char *title, FILE *output)
{
	(void)title;
	fputs("id\tparent\tdepth\tthread\tstart_ms\tduration_ms\tkind\tprovider\tname\tfields\t"
	      "stop_fields\n",
	      output);
	for (size_t i = 0; i < timeline->n_spans; i++)
		write_row(output, timeline, timeline->spans[i]);
}
