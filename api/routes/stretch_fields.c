#include "api/routes/stretch_fields.h"

#include "api/shared_fields.h"
#include "common/text.h"

#include <inttypes.h>

#define BUILD_ID_SHOWN 12
#define DATE_LENGTH 10
#define STRETCHES_SHOWN 20

#define ROW struct stretch
const struct field stretch_fields[] = {
	SERVICE_FIELD(service),
	{ "verdict", AS_CHOICE(verdict, verdict_names),
	  "The call had this verdict in each of these deploys that gave it one." },
	{ "real_reason", AS_TEXT(reason), "In the first of them, it was refused for this reason." },
	PLACEMENT_FIELD(placement),
	{ "build", AS_ID(first.hash), "This is the id of the first build with that verdict." },
	{ "label", AS_TEXT(first.label), "That build gives itself this version." },
	{ "time", AS_KNOWN_TIME(first.time), "That build was deployed at this time." },
	{ "rollback", AS_BOOLEAN(first.rollback), "This is true if that deploy was a rollback." },
	{ "removed", AS_BOOLEAN(first.is_removed),
	  "This is true if retention has removed that build, so that other routes do not know it." },
	{ "at_least", AS_CHOICE(doubt, start_doubts),
	  "This is null if the verdict surely changed with that deploy. Otherwise it may be older, "
	  "and this says what hides that: no earlier record, no verdict in the build before, an "
	  "inferred verdict, another mode, a gap, or a like call that was added or removed." },
	{ "last_build", AS_ID(last.hash), "This is the id of the last build with that verdict." },
	{ "last_label", AS_TEXT(last.label), "The last build gives itself this version." },
	{ "current", AS_BOOLEAN(is_current), "This is true if the last build is the latest." },
	{ "deploys", AS_INTEGER(deploys),
	  "There were this many deploys from the first to the last." },
	{ "deploys_without_verdict", AS_INTEGER(silent_deploys),
	  "In this many of them, the build's final code has no decision on the call." },
	{ "earlier_verdict", AS_CHOICE(earlier_verdict, verdict_names),
	  "This is the last other verdict that the call had before, if one is known." },
	{ "earlier_build", AS_ID(earlier.hash), "This is the id of the last build that gave it." },
	{ "earlier_label", AS_TEXT(earlier.label),
	  "That earlier build gives itself this version." },
	ORIGIN_FIELD(origin),
	{ 0 },
};
#undef ROW

static void add_build(struct buffer *text, const json_t *stretch, const char *id, const char *label)
{
	buffer_printf(text, "build %.*s", BUILD_ID_SHOWN, member_text(stretch, id, "?"));
	if (member_text(stretch, label, NULL))
		buffer_printf(text, " (%s)", member_text(stretch, label, ""));
}

static void add_start(struct buffer *text, const json_t *stretch, const char *preposition)
{
	buffer_printf(text, "%s %s%s ", member_text(stretch, "verdict", "?"),
		      member_text(stretch, "at_least", NULL) ? "at least " : "", preposition);
	add_build(text, stretch, "build", "label");
	buffer_printf(text, ", %s on %.*s",
		      member_is_true(stretch, "rollback") ? "rolled back to" : "deployed",
		      DATE_LENGTH, member_text(stretch, "time", "?"));
}

static void add_caveats(struct buffer *text, const json_t *stretch)
{
	static const char *const remarks[] = {
		[START_AFTER_SILENCE] = "The build before it has no verdict on the call.",
		[START_INFERRED] = "A verdict at that point may belong to a like call.",
		[START_AFTER_OTHER_MODE] = "The build before it ran in another mode.",
		[START_AFTER_GAP] = "That build or the one before it was not recorded whole.",
		[START_RENUMBERED] =
			"Before it, the caller had another number of calls to this method.",
	};
	int64_t silent = member_integer(stretch, "deploys_without_verdict", 0);

	for (size_t i = 0; i < ARRAY_LENGTH(remarks); i++) {
		if (remarks[i] &&
		    text_equal(member_text(stretch, "at_least", NULL), start_doubts[i]))
			buffer_printf(text, " %s", remarks[i]);
	}
	if (silent > 0)
		buffer_printf(text,
			      " It has no verdict in %" PRId64 " of those %" PRId64 " deploys.",
			      silent, member_integer(stretch, "deploys", 0));
}

void add_since(struct buffer *text, const json_t *since)
{
	const char *earlier = member_text(since, "earlier_verdict", NULL);

	buffer_add_text(text, "It has been ");
	add_start(text, since, "since");
	if (earlier) {
		buffer_printf(text, ", and was %s in ", earlier);
		add_build(text, since, "earlier_build", "earlier_label");
	}
	buffer_add_char(text, '.');
	add_caveats(text, since);
}

void print_since(struct printer *printer, const json_t *since, int indent)
{
	bool has_lasted = member_integer(since, "deploys", 0) > 1;
	AUTO_BUFFER struct buffer text = { 0 };

	if (!member_text(since, "earlier_verdict", NULL) &&
	    !(has_lasted && member_text(since, "real_reason", NULL)))
		return;
	add_since(&text, since);
	print_paragraph(printer, STYLE_PLAIN, indent, buffer_text(&text));
}

static void print_stretch(struct printer *printer, const json_t *stretch)
{
	bool is_current = member_is_true(stretch, "current");
	AUTO_BUFFER struct buffer text = { 0 };

	add_start(&text, stretch, is_current ? "since" : "from");
	if (!is_current && member_integer(stretch, "deploys", 0) > 1) {
		buffer_add_text(&text, ", through ");
		add_build(&text, stretch, "last_build", "last_label");
	}
	if (member_text(stretch, "real_reason", NULL))
		buffer_printf(&text, ": %s", member_text(stretch, "real_reason", ""));
	buffer_add_char(&text, '.');
	add_caveats(&text, stretch);
	print_line(printer, verdict_style(member_text(stretch, "verdict", NULL)), "  %s",
		   buffer_text(&text));
}

static const char *service_at(const json_t *stretches, size_t index)
{
	return member_text(json_array_get(stretches, index), "service", "?");
}

void print_stretches(struct printer *printer, const json_t *stretches)
{
	size_t count = json_array_size(stretches);

	for (size_t first = 0, end = 0; first < count; first = end) {
		const char *service = service_at(stretches, first);

		while (end < count && text_equal(service_at(stretches, end), service))
			end++;
		print_line_end(printer);
		print_line(printer, STYLE_BOLD, "In the deploys of %s, the call was:", service);
		if (end - first > STRETCHES_SHOWN) {
			print_line(printer, STYLE_DIM,
				   "  (--format json lists %zu earlier changes.)",
				   end - first - STRETCHES_SHOWN);
			first = end - STRETCHES_SHOWN;
		}
		for (size_t i = first; i < end; i++)
			print_stretch(printer, json_array_get(stretches, i));
	}
}
