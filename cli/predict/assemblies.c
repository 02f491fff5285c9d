#include "cli/predict/assemblies.h"

#include "common/hash.h"
#include "common/io.h"
#include "dotnet/assembly/assembly.h"
#include "dotnet/assembly/bundle.h"
#include "dotnet/assembly/paths.h"

#include <fcntl.h>

#define APPLICATION "app/"

/* `recorded` may be the start of a longer digest. */
static bool has_hex(const uint8_t *bytes, size_t size, const char *recorded)
{
	AUTO_BUFFER struct buffer hex = { 0 };

	buffer_add_hex(&hex, span_of(bytes, size));
	return *recorded && text_starts_with(buffer_text(&hex), recorded);
}

static bool is_recorded_file(const char *path, const json_t *recorded)
{
	const char *content = member_text(recorded, "content", NULL);
	CLEANUP(assembly_freep) struct assembly *assembly = NULL;
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct assembly_identity identity;
	struct image image;

	if (fd < 0 || image_of_file(fd, &image, NULL) < 0 ||
	    assembly_identify(&image, &identity, NULL) < 0)
		return false;
	if (!has_hex(identity.mvid, GUID_SIZE, member_text(recorded, "module_id", "")) ||
	    identity.metadata_size != member_integer(recorded, "metadata_size", 0))
		return false;
	return !content || (assembly_open(&image, &assembly, NULL) == 0 &&
			    has_hex(assembly->hash, sizeof(assembly->hash), content));
}

/* What the daemon could not read can be vouched for only by the process's mapping of it. */
static int check_copy(const struct deployment *deployment, const char *path, const json_t *recorded,
		      struct error *error)
{
	const char *file = path_file_name(path);
	const struct mapped_file *mapped = mapped_files_named(&deployment->mapped, file);

	if (member_text(recorded, "module_id", NULL)) {
		if (is_recorded_file(path, recorded))
			return 0;
		return error_set(error, -ESTALE,
				 "the %s that was found is not the one of this build: its content "
				 "differs",
				 file);
	}
	if (mapped && deployment->stand_ins.count == 0)
		return 0;
	return error_set(error, -ENODATA,
			 "%s could not be read when it was recorded, so no copy can be checked",
			 file);
}

/*
 * The recorder checks that it is the assembly's, and says so if it is not. But the service's code
 * can read the copy, so a link of that name must not bring in any other kind of file.
 */
static void stage_symbols(const struct stage *stage, struct deployment *deployment,
			  const char *name)
{
	AUTO_FREE char *place = xasprintf(APPLICATION "%s.pdb", name);
	AUTO_CLOSE int fd = deployment_open(deployment, path_file_name(place), NULL);
	char magic[4];

	if (fd >= 0 && io_read_at(fd, 0, magic, sizeof(magic)) == 0 &&
	    memcmp(magic, "BSJB", sizeof(magic)) == 0)
		stage_add(stage, fd, place, NULL);
}

static int stage_assembly(const struct stage *stage, struct deployment *deployment,
			  const json_t *recorded, const char *place, struct error *error)
{
	AUTO_FREE char *path = stage_path(stage, place);
	AUTO_CLOSE int fd = deployment_open(deployment, path_file_name(place), error);
	int result = fd < 0 ? fd : stage_add_code(stage, fd, place, error);

	if (result == 0)
		result = check_copy(deployment, path, recorded, error);
	if (result < 0)
		unlink(path);
	return result;
}

static bool is_bundle(struct deployment *deployment)
{
	CLEANUP(bundle_freep) struct bundle *bundle = NULL;
	AUTO_CLOSE int fd = deployment_open(deployment, deployment->entry, NULL);
	struct image image;

	return fd >= 0 && image_of_file(fd, &image, NULL) == 0 &&
	       bundle_open(&image, &bundle, NULL) == 0;
}

static int add_remedy(const struct deployment *deployment, int failure, struct error *error)
{
	const struct error cause = *error;
	const char *remedy = deployment->why_not_live;

	if (failure != -ENOENT && failure != -EACCES && failure != -ESTALE)
		return failure;
	if (deployment->is_live)
		remedy = "Name a folder with a copy of the build's files in --assemblies.";
	if (deployment->stand_ins.count > 0)
		remedy = "--assemblies must hold the very files that were deployed.";
	return error_set(error, failure, "%s. %s", cause.text, remedy);
}

static const json_t *find_recorded(const json_t *assemblies, const char *name)
{
	JSON_FOREACH (recorded, assemblies) {
		if (text_equal(member_text(recorded, "name", NULL), name))
			return recorded;
	}
	return NULL;
}

struct staging {
	const struct stage *stage;
	struct deployment *deployment;
	struct text_list *own_paths;
	struct text_list *own_names;
};

/* A file that the process has not loaded is in none of its code, so it may be left out. */
static int add_assembly(const struct staging *staging, const json_t *recorded, bool is_own,
			struct error *error)
{
	const char *name = member_text(recorded, "name", "");
	AUTO_FREE char *place = xasprintf(APPLICATION "%s.dll", name);
	AUTO_FREE char *path = stage_path(staging->stage, place);
	int result = stage_assembly(staging->stage, staging->deployment, recorded, place, error);

	if (result < 0 && deployment_may_have_loaded(staging->deployment, path_file_name(place)))
		return add_remedy(staging->deployment, result, error);
	if (result < 0) {
		command_note("%s is left out, and the process has not loaded it: %s", name,
			     error->text);
		return 0;
	}
	stage_symbols(staging->stage, staging->deployment, name);
	if (is_own) {
		text_list_add(staging->own_paths, path);
		text_list_add(staging->own_names, name);
	}
	return 0;
}

/* Of an assembly that was replaced before the attach, not even that is known. */
static bool is_own(const struct deployment *deployment, const json_t *recorded)
{
	return member_is_true(recorded, "own") ||
	       (!member_text(recorded, "module_id", NULL) &&
		text_equal(member_text(recorded, "name", NULL), deployment->entry));
}

int stage_assemblies(const struct stage *stage, struct deployment *deployment,
		     struct text_list *own_paths, struct text_list *own_names, struct error *error)
{
	const struct staging staging = { stage, deployment, own_paths, own_names };
	const json_t *assemblies = json_object_get(deployment->basis, "assemblies");
	const json_t *entry = find_recorded(assemblies, deployment->entry);

	if (is_bundle(deployment) && deployment->stand_ins.count == 0)
		return error_set(
			error, -ENOTSUP,
			"it is a single-file application. Name a folder with the assemblies "
			"that went into it in --assemblies");
	if (json_array_size(assemblies) == 0)
		return error_set(error, -ENODATA,
				 "its files could not be read when it was recorded; `inlinewatch "
				 "builds` says why");

	int result = entry ? add_assembly(&staging, entry, is_own(deployment, entry), error) : 0;
	/* A self-contained application has the core library, of which a process can hold only one.
	 */
	JSON_FOREACH (recorded, assemblies) {
		if (result == 0 && recorded != entry &&
		    !text_equal(member_text(recorded, "name", NULL), CORE_LIBRARY))
			result = add_assembly(&staging, recorded, is_own(deployment, recorded),
					      error);
	}
	if (result == 0 && own_paths->count == 0)
		return error_set(error, -ENOENT,
				 "none of the assemblies in its folder is own code");
	return result;
}
