#include "api/routes/doctor_text.h"

#include "common/text.h"

/* These two keep it to one screen. */
#define SUBJECTS_NAMED 3
#define NOTES_OF_A_KIND 3

#define HEALTH_WIDTH 9
#define TOPIC_WIDTH 12

static enum style health_style(const char *health)
{
	if (text_equal(health, "ok"))
		return STYLE_GREEN;
	if (text_equal(health, "problem"))
		return STYLE_RED;
	return text_equal(health, "limited") ? STYLE_YELLOW : STYLE_DIM;
}

static void add_subjects(struct buffer *text, const json_t *subjects)
{
	size_t count = json_array_size(subjects);

	for (size_t i = 0; i < count && i < SUBJECTS_NAMED; i++)
		buffer_printf(text, "%s%s", i ? ", " : "",
			      json_string_value(json_array_get(subjects, i)) ?: "?");
	if (count > SUBJECTS_NAMED)
		buffer_printf(text, " and %zu more", count - SUBJECTS_NAMED);
	if (count > 0)
		buffer_add_text(text, ": ");
}

static void print_note(struct printer *printer, const json_t *note)
{
	const char *health = member_text(note, "health", "?");
	AUTO_BUFFER struct buffer text = { 0 };

	add_subjects(&text, json_object_get(note, "subjects"));
	buffer_add_text(&text, member_text(note, "detail", ""));
	print(printer, health_style(health), "%-*s", HEALTH_WIDTH, health);
	print(printer, STYLE_BOLD, "%-*s", TOPIC_WIDTH, member_text(note, "topic", "?"));
	print_paragraph_beside(printer, STYLE_PLAIN, HEALTH_WIDTH + TOPIC_WIDTH,
			       buffer_text(&text));
}

static bool are_of_a_kind(const json_t *a, const json_t *b)
{
	return json_equal(json_object_get(a, "topic"), json_object_get(b, "topic")) &&
	       json_equal(json_object_get(a, "health"), json_object_get(b, "health"));
}

void print_checkup(struct printer *printer, const json_t *reply)
{
	const json_t *notes = json_object_get(reply, "notes");
	size_t left_out = 0;

	JSON_FOREACH (note, notes) {
		if (note_index >= NOTES_OF_A_KIND &&
		    are_of_a_kind(note, json_array_get(notes, note_index - NOTES_OF_A_KIND)))
			left_out++;
		else
			print_note(printer, note);
	}
	if (left_out > 0)
		print_line(printer, STYLE_DIM, "--format json has every note, which is %zu more.",
			   left_out);
}
