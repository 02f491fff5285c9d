#include "dotnet/eventpipe/provider_spec.h"

#include "common/text.h"

#include <strings.h>
#include <sys/param.h>

#define LEVEL_VERBOSE 5
#define KEYWORD_DIGITS_MAX 16

void provider_list_free(struct provider_list *list)
{
	free(list->items);
	arena_free(&list->texts);
	*list = (struct provider_list){ 0 };
}

static bool parse_keywords(const char *text, uint64_t *keywords)
{
	size_t digits;

	*keywords = UINT64_MAX;
	if (*text == '\0' || text_equal(text, "*") || text_equal(text, "-1"))
		return true;
	if (strncasecmp(text, "0x", 2) == 0)
		text += 2;
	digits = strspn(text, "0123456789abcdefABCDEF");
	if (digits == 0 || digits > KEYWORD_DIGITS_MAX || text[digits] != '\0')
		return false;
	*keywords = strtoull(text, NULL, 16);
	return true;
}

static bool parse_level(const char *text, uint32_t *level)
{
	static const char *const names[] = { "LogAlways", "Critical",	   "Error",
					     "Warning",	  "Informational", "Verbose" };
	uint64_t number = LEVEL_VERBOSE;

	for (uint32_t i = 0; i < ARRAY_LENGTH(names); i++) {
		if (strcasecmp(text, names[i]) == 0) {
			*level = i;
			return true;
		}
	}
	if (strncasecmp(text, "0x", 2) == 0 ? !parse_keywords(text, &number)
					    : *text && !text_to_u64(text, UINT32_MAX, &number))
		return false;
	*level = (uint32_t)MIN(number, LEVEL_VERBOSE);
	return true;
}

static const char *next_part(char **rest)
{
	return *rest ? text_trim(strsep(rest, ":")) : "";
}

/* The runtime heeds only one entry of a name. */
static void add_or_merge(struct provider_list *list, const struct ipc_provider *provider)
{
	for (struct ipc_provider *old = list->items; old && old < list->items + list->count;
	     old++) {
		if (strcasecmp(old->name, provider->name) != 0)
			continue;
		old->keywords |= provider->keywords;
		old->level = MAX(old->level, provider->level);
		if (old->event_ids != provider->event_ids)
			old->n_event_ids = 0;
		if (old->arguments && provider->arguments)
			old->arguments = arena_printf(&list->texts, "%s;%s", old->arguments,
						      provider->arguments);
		else if (provider->arguments)
			old->arguments = provider->arguments;
		return;
	}
	ARRAY_APPEND(list->items, list->count, list->capacity, *provider);
}

static int parse_provider(struct provider_list *list, char *text, struct error *error)
{
	struct ipc_provider provider = { .name = next_part(&text) };
	bool is_bare = !text;
	const char *keywords = next_part(&text);
	const char *level = next_part(&text);

	if (provider.name[0] == '\0')
		return error_set(error, -EINVAL, "a provider has no name");
	if (strpbrk(provider.name, "\r\n\t\"'"))
		return error_set(error, -EINVAL, "%s is not a provider's name", provider.name);
	if (!parse_keywords(keywords, &provider.keywords))
		return error_set(
			error, -EINVAL,
			"the keywords of %s must be a hexadecimal mask such as 0x1F, not '%s'",
			provider.name, keywords);
	if (!parse_level(level, &provider.level))
		return error_set(
			error, -EINVAL,
			"the level of %s must be 0 to 5 or a name such as Verbose, not '%s'",
			provider.name, level);
	provider.arguments = text && *text ? text : NULL;
	if (is_bare && strcasecmp(provider.name, "inlining") == 0)
		provider = ipc_inlining_provider;
	add_or_merge(list, &provider);
	return 0;
}

/* Arguments may hold commas between double quotes. NULL if a quote is left open. */
static char *end_of_provider(char *text)
{
	bool is_quoted = false;

	for (; *text && (is_quoted || *text != ','); text++)
		is_quoted ^= *text == '"';
	return is_quoted ? NULL : text;
}

int provider_list_parse(struct provider_list *list, const char *spec, struct error *error)
{
	char *rest = arena_strdup(&list->texts, spec);
	size_t n_parsed = 0;

	while (*rest) {
		char *text = rest;
		int result;

		rest = end_of_provider(text);
		if (!rest)
			return error_set(error, -EINVAL, "a quote is not closed in %s", text);
		if (*rest)
			*rest++ = '\0';
		text = text_trim(text);
		if (*text == '\0')
			continue;
		result = parse_provider(list, text, error);
		if (result < 0)
			return result;
		n_parsed++;
	}
	return n_parsed > 0 ? 0 : error_set(error, -EINVAL, "no provider is named");
}
