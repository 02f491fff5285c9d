#include "analysis/checkup/checkup.h"

#include "common/buffer.h"
#include "common/text.h"

#include <stdarg.h>

#define SUBJECTS_MAX 1000

const char *const health_topic_names[] = {
	[TOPIC_DAEMON] = "daemon",	   [TOPIC_RIGHTS] = "rights",
	[TOPIC_SAMPLING] = "sampling",	   [TOPIC_PROCESSES] = "processes",
	[TOPIC_RECORDING] = "recording",   [TOPIC_LIMITS] = "limits",
	[TOPIC_ASSEMBLIES] = "assemblies", [TOPIC_PDBS] = "pdbs",
	[TOPIC_SOURCES] = "sources",	   NULL,
};

const char *const health_names[] = { "problem", "limited", "unknown", "ok", NULL };

static bool comes_after(const struct health_note *a, const struct health_note *b)
{
	return (COMPARE(a->topic, b->topic) ?: COMPARE(a->health, b->health)) > 0;
}

static struct health_note *insert_note(struct checkup *checkup, struct health_note note)
{
	size_t place = checkup->notes.count;

	LIST_ADD(checkup->arena, checkup->notes, note);
	for (; place > 0 && comes_after(&checkup->notes.items[place - 1], &note); place--)
		checkup->notes.items[place] = checkup->notes.items[place - 1];
	checkup->notes.items[place] = note;
	return &checkup->notes.items[place];
}

static struct health_note *ensure_note(struct checkup *checkup, struct health_note wanted)
{
	LIST_FOREACH (note, checkup->notes) {
		if (note->topic == wanted.topic && text_equal(note->detail, wanted.detail))
			return note;
	}
	wanted.detail = arena_strdup(checkup->arena, wanted.detail);
	return insert_note(checkup, wanted);
}

static void add_subject(struct arena *arena, struct texts *subjects, const char *subject)
{
	if (subjects->count == SUBJECTS_MAX)
		return;
	LIST_FOREACH (known, *subjects) {
		if (text_equal(*known, subject))
			return;
	}
	LIST_ADD(arena, *subjects, arena_strdup(arena, subject));
}

void checkup_note(struct checkup *checkup, enum health_topic topic, enum health health,
		  const char *subject, const char *format, ...)
{
	AUTO_BUFFER struct buffer detail = { 0 };
	va_list arguments;

	va_start(arguments, format);
	buffer_vprintf(&detail, format, arguments);
	va_end(arguments);

	struct health_note *note = ensure_note(
		checkup, (struct health_note){ topic, health, .detail = buffer_text(&detail) });
	if (subject)
		add_subject(checkup->arena, &note->subjects, subject);
}

bool checkup_has_topic(const struct checkup *checkup, enum health_topic topic)
{
	LIST_FOREACH (note, checkup->notes) {
		if (note->topic == topic)
			return true;
	}
	return false;
}

void checkup_leave_rest_unknown(struct checkup *checkup, const char *why)
{
	for (enum health_topic topic = 0; health_topic_names[topic]; topic++) {
		if (!checkup_has_topic(checkup, topic))
			checkup_note(checkup, topic, HEALTH_UNKNOWN, NULL, "%s", why);
	}
}
