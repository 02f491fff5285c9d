#include "cli/fleet/ship_state.h"

#include "api/printer.h"
#include "common/io.h"
#include "common/log.h"
#include "common/system.h"
#include "common/text.h"
#include "dotnet/assembly/paths.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#define STATE_SIZE_MAX 65536

static int parse(struct ship_state *state, const struct buffer *content, struct error *error)
{
	AUTO_JSON json_t *saved = json_loadb(buffer_text(content), content->size, 0, NULL);
	const char *destination = member_text(saved, "destination", NULL);

	if (!destination || member_integer(saved, "cursor", -1) < 0)
		return error_set(error, -EBADMSG,
				 "%s is not a shipper's state; remove it to send everything again",
				 state->path);
	if (!text_equal(destination, state->destination)) {
		log_info("the saved cursor is for %s: sending everything", destination);
		return 0;
	}
	state->database = xstrdup(member_text(saved, "database", NULL));
	state->cursor = member_integer(saved, "cursor", 0);
	state->removed = member_integer(saved, "removed", 0);
	return 0;
}

int ship_state_load(struct ship_state *state, const char *path, const char *destination,
		    struct error *error)
{
	AUTO_BUFFER struct buffer content = { 0 };
	int result;

	state->destination = xstrdup(destination);
	state->path = path ? xstrdup(path) : state_file_path("ship.json");
	if (!state->path)
		return error_set(error, -EINVAL, "there is no home folder: give --state FILE");
	AUTO_FREE char *folder = path_folder(state->path);
	/* Saving the file reports whatever fails here. */
	if (!path)
		make_folders(folder, NULL);
	result = io_read_path(state->path, STATE_SIZE_MAX, &content, error);
	if (result == -ENOENT || (result == 0 && content.size == 0))
		return ship_state_save(state, error);
	return result < 0 ? result : parse(state, &content, error);
}

int ship_state_save(const struct ship_state *state, struct error *error)
{
	AUTO_JSON json_t *saved =
		json_pack("{s:o, s:o, s:I, s:I}", "destination", value_text(state->destination),
			  "database", value_text(state->database), "cursor",
			  (json_int_t)state->cursor, "removed", (json_int_t)state->removed);
	AUTO_FREE char *text = json_dumps(saved, 0);

	return io_replace_file(state->path, span_of_text(text), 0600, error);
}

void ship_state_free(struct ship_state *state)
{
	free(state->path);
	free(state->destination);
	free(state->database);
}
