#include "dotnet/assembly/deps.h"

#include "common/io.h"
#include "common/utf.h"

#include <fcntl.h>
#include <jansson.h>
#include <strings.h>

static bool is_project(json_t *libraries, const char *library)
{
	json_t *type = json_object_get(json_object_get(libraries, library), "type");

	return text_equal(json_string_value(type), "project");
}

/* A project's assembly need not bear the project's name, so take the files that it provides. */
static void add_assemblies(json_t *files, struct text_list *names)
{
	for (void *file = json_object_iter(files); file;
	     file = json_object_iter_next(files, file)) {
		AUTO_FREE char *name = xstrdup(path_file_name(json_object_iter_key(file)));
		char *extension = strrchr(name, '.');

		if (extension)
			*extension = '\0';
		text_list_add(names, name);
	}
}

static void add_projects(json_t *target, json_t *libraries, struct text_list *names)
{
	for (void *item = json_object_iter(target); item;
	     item = json_object_iter_next(target, item)) {
		if (is_project(libraries, json_object_iter_key(item)))
			add_assemblies(json_object_get(json_object_iter_value(item), "runtime"),
				       names);
	}
}

static int parse(struct span text, struct text_list *projects, struct error *error)
{
	AUTO_BUFFER struct buffer room = { 0 };
	json_error_t cause;

	text = utf8_of_file(text, &room);

	json_auto_t *root = json_loadb((const char *)text.data, text.size, 0, &cause);
	if (!root)
		return error_set(error, -EBADMSG, "invalid JSON on line %d", cause.line);

	json_t *targets = json_object_get(root, "targets");
	json_t *libraries = json_object_get(root, "libraries");
	if (!json_is_object(targets) || !json_is_object(libraries))
		return error_set(error, -EBADMSG, "not a deps.json: it lacks targets or libraries");
	for (void *item = json_object_iter(targets); item;
	     item = json_object_iter_next(targets, item))
		add_projects(json_object_iter_value(item), libraries, projects);
	return 0;
}

int deps_read(const struct image *file, struct text_list *projects, struct error *error)
{
	AUTO_FREE uint8_t *text = NULL;

	if (file->size > DEPS_SIZE_MAX)
		return error_set(error, -EFBIG, "the file is over %u MiB", DEPS_SIZE_MAX >> 20);
	int r = image_read_new(file, 0, file->size, &text, "content", error);
	if (r < 0)
		return r;
	return parse(span_of(text, file->size), projects, error);
}

void deps_read_path(const char *path, struct text_list *projects)
{
	/* Without O_NONBLOCK a FIFO would wait for a writer. */
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct image image;

	if (fd >= 0 && image_of_file(fd, &image, NULL) == 0)
		deps_read(&image, projects, NULL);
}

bool deps_is_project(const struct text_list *projects, const char *assembly_name)
{
	for (size_t i = 0; i < projects->count; i++) {
		if (strcasecmp(projects->items[i], assembly_name) == 0)
			return true;
	}
	return false;
}
