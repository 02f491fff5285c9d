#include "cli/analyze/asm_listing.h"

#include "analysis/naming/naming.h"

#define HEADER "; Assembly listing for method "
#define FOOTER "; Total bytes of code "

void asm_listing_clear(struct asm_listing *listing)
{
	free(listing->method);
	buffer_free(&listing->text);
	*listing = (struct asm_listing){ 0 };
}

/* The header ends with the tier: " (Tier1)". */
static void start_listing(struct asm_listing *listing, const char *header)
{
	const char *name = header + strlen(HEADER);
	const char *tier = strstr(name, " (");

	asm_listing_clear(listing);
	listing->method = xstrndup(name, tier ? (size_t)(tier - name) : strcspn(name, "\n"));
}

/* Threads that compile at once mix their lines. Such listings are passed over. */
bool asm_listing_next(FILE *file, struct asm_listing *listing)
{
	AUTO_FREE char *line = NULL;
	size_t capacity = 0;
	unsigned n_open = 0;
	bool is_mixed = false;

	while (getline(&line, &capacity, file) > 0) {
		const char *header = strstr(line, HEADER);
		const char *footer = strstr(line, FOOTER);

		if (header) {
			is_mixed = n_open++ > 0;
			start_listing(listing, header);
		}
		if (n_open == 0)
			continue;
		buffer_add_text(&listing->text, line);
		if (footer && --n_open == 0 && !is_mixed) {
			listing->code_size = strtoll(footer + strlen(FOOTER), NULL, 10);
			return true;
		}
	}
	return false;
}

/*
 *	call     [Shop.Money:Round(int):int]        direct, through a cell
 *	call     [rax+0x20]Shop.Shape:Area():int    virtual
 *	blr      x1 // code for Shop.Money:Round(int):int, on a line before it, on Arm
 */
struct slice asm_call_target(struct slice line)
{
	static const char *const calls[] = {
		"call ", "tail.jmp ", "jmp ", "rex.jmp ", "bl ", "b "
	};
	static const char arm_comment[] = "// code for ";
	struct slice rest = slice_trim(line);
	const char *comment = memmem(rest.start, rest.length, arm_comment, strlen(arm_comment));
	bool is_call = false;

	if (comment)
		return slice_from(rest, (size_t)(comment - rest.start) + strlen(arm_comment));
	for (size_t i = 0; i < ARRAY_LENGTH(calls) && !is_call; i++)
		is_call = slice_cut_prefix(&rest, calls[i]);
	if (!is_call || !memchr(rest.start, '(', rest.length))
		return (struct slice){ 0 };

	rest = slice_trim(rest);
	size_t bracketed = rest.start[0] == '[' ? slice_bracketed_length(rest) : 0;
	if (bracketed > 0 && memchr(rest.start, '(', bracketed))
		return (struct slice){ rest.start + 1, bracketed - 2 };
	return slice_from(rest, bracketed);
}

static bool pattern_fits(struct slice text, const char *printed_name)
{
	CLEANUP(method_pattern_freep) struct method_pattern *pattern = NULL;
	AUTO_FREE char *name = xstrndup(text.start, text.length);

	return method_pattern_parse(name, &pattern, NULL) == 0 &&
	       method_pattern_rank_name(pattern, printed_name) > 0;
}

static size_t count_items(struct slice list)
{
	struct slice item;
	size_t count = 0;

	while (slice_next_item(&list, &item))
		count++;
	return count;
}

static bool has_parameter_count(const char *printed_name, size_t count)
{
	struct segments segments = { .count = 0 };

	return segments_split(slice_of(printed_name), &segments) && segments.count > 0 &&
	       count_items(segments.items[segments.count - 1].parameters) == count;
}

/* Up to its parameters, the JIT's name is one of the forms that users may type. */
enum name_fit asm_name_fit(struct slice jit_name, const char *printed_name)
{
	size_t open = slice_find_outside_brackets(jit_name, "(");
	size_t size = slice_bracketed_length(slice_from(jit_name, open));

	if (size == 0 || !pattern_fits((struct slice){ jit_name.start, open }, printed_name))
		return FIT_NONE;
	if (pattern_fits((struct slice){ jit_name.start, open + size }, printed_name))
		return FIT_PARAMETERS;

	struct slice parameters = { jit_name.start + open + 1, size - 2 };
	return has_parameter_count(printed_name, count_items(parameters)) ? FIT_PARAMETER_COUNT
									  : FIT_NAME;
}
